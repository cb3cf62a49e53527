"""Import and export of issues."""
