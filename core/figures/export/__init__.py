"""Figures as files: journals' rules, page layout, formats and captions."""
