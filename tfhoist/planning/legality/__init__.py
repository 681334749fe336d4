"""The questions that every rewrite has to answer before it may move an op."""
