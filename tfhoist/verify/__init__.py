"""Run a program under the probe, in a copy of its tree, and compare two such runs."""
