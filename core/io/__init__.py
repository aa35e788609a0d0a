"""File formats: tables, curves and meshes, read and written as they stand."""
