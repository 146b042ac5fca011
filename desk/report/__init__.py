"""The report for a steering committee. It names nobody, and hides small groups."""
