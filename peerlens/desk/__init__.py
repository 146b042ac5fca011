"""The pages from which a chair runs a venue."""
