"""Gives an agent, or a project's command, a home, an environment and a sandbox policy of its own."""
