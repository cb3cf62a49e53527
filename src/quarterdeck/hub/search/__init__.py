"""Finds records by their words. web/src/search does the same in the browser."""
