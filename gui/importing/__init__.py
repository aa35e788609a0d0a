"""The dialogs through which cohorts, patients and visits come in."""
