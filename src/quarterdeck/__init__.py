"""Quarterdeck: people and coding agents working as one crew."""

__version__ = "0.1.0"
