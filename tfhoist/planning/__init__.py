"""Can it be repaired, and how? One file plans each rewrite. A plan is data, and holds no text."""
