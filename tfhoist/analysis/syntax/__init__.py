"""What one file shows by itself: trees, scopes, reaching definitions and guards."""
