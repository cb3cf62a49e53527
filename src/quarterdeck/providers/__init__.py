"""Drives agent CLIs through one session protocol. Works with no hub."""
