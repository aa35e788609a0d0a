"""Questions beyond one comparison: sweeps, learning curves, outside tests, classification."""
