"""Runs inside the user's process, on Python 2.7 and 3, with the standard library alone.

The sandbox copies this package beside a `sitecustomize` that imports its `start` module.
tfhoist itself imports only `mirror` and `marks`.
"""
