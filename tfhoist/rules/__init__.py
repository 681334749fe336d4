"""Facts in, faults out. A rule is the object `RULE` in the file that is named for it."""
