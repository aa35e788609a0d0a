"""Plots that compare methods and explain a learned metric."""
