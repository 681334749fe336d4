"""What code does: which calls run a session, build an op or change an object."""
