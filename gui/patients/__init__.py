"""The Patients workspace."""
