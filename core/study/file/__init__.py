"""The `.backvalley` file: a zip of one JSON record and plain arrays."""
