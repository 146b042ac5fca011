"""Importing grades that were collected elsewhere."""
