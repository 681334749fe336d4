"""Recover queue pipelines as data, by following the program that builds them."""
