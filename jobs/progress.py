"""How long work reports its progress, whoever is watching: a terminal, a job's row, or nobody."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Report `done` of `total` steps of `stage`. A total of 0 means that it is unknown."""


def silent(stage: str, done: int = 0, total: int = 0) -> None:
    """The progress of work that nobody watches."""
