"""The run queue, the runners that serve it, and run events."""
