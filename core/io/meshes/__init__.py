"""Surface files: reading them safely, writing them, and referring to them."""
