"""Facts about the program. `program.Program` holds them all, and finds each on demand."""
