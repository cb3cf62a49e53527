"""Projects, issues and comments."""
