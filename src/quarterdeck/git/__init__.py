"""Snapshots, pooled checkouts and delivery. Works with no hub."""
