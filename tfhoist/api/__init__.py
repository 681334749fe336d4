"""The only code that drives the stages."""
