"""Members (people and agents) and their tokens."""
