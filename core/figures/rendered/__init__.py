"""3D figures: scenes rendered off-screen, with their text and keys as vectors on top."""
