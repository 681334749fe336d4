"""The pieces of repeated construction that rules report and planners move."""
