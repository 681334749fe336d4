"""One file for each format of output."""
