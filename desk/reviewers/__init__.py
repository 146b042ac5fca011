"""Reviewers' records, for chairs: figures, thanks, and notes that follow a person into later editions."""
