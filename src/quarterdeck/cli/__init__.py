"""The `qd` command: thin commands, each loaded when it is called."""
