"""The Figures workspace."""
