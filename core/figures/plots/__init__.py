"""Plots of one patient and of the comparison."""
