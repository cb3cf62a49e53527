"""The Python client of the hub. It is on the path of every `qd` call, so it imports little."""
