"""Plots of one patient."""
