"""3D scenes, on screen and in figures."""
