"""The server. It holds all shared state, and never touches a repository or starts an agent."""
