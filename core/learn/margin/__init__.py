"""The large-margin problem that both LMNNs state, and its two solvers."""
