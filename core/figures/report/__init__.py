"""The one-page report on a patient."""
