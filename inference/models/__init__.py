"""One module for each part of the app. They are imported here so that Django finds their models."""

from inference.models import assessment, attention, ranking, reading, runs

__all__ = ["assessment", "attention", "ranking", "reading", "runs"]
