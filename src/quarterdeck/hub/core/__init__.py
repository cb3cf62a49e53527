"""What every feature stands on: the store, operations, the change feed and grants."""
