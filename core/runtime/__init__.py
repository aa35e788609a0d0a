"""Worker processes, progress and safe writes."""
