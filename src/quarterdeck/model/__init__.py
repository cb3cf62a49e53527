"""Wire types and events. No I/O."""
