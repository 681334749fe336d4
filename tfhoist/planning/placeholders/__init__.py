"""How a placeholder can stand in for a value that changes, and how the value is fed."""
