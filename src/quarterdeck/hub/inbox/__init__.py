"""What needs a person, and telling their devices of it."""
