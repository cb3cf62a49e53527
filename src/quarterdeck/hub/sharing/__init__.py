"""Reaching the hub from other devices, over HTTPS."""
