"""Plots, 3D scenes, journal styles and reports."""
