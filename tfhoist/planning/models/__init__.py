"""The rewrites for a model that is loaded, compiled or built for each trial or request."""
