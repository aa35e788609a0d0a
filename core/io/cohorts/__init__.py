"""Cohorts: long tables, manifests and folders, and the checks across patients."""
