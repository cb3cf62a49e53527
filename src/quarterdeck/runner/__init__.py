"""The daemon that takes runs from the hub, executes them and spools their events."""
