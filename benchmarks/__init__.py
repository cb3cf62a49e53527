"""Speed and memory figures. `python -m benchmarks` prints them; docs/performance.md has the method."""
