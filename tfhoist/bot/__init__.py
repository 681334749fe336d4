"""Turn the fixes into one pull request, and keep it current."""
