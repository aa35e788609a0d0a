"""Taking files in: a cohort, a new patient, an outcome, and the curve on a scan."""
