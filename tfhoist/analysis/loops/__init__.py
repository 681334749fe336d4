"""What repeats, and what stays the same meanwhile."""
