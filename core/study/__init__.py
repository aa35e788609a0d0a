"""A cohort with its settings and results: running it, and its file."""
