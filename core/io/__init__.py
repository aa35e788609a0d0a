"""Users' files: reading them as they come, and writing results."""
