"""3D scenes as plain data, and how the window and exports draw them."""
