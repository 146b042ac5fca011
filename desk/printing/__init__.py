"""The ranking as a PDF, with each paper's findings."""
