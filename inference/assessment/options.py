from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from inference.pgpr.vectors import ALIASES, FAST_PREFIX, NO_ENCODER
from inference.runs import MAX_SEED
from jobs.errors import UserError

DEFAULT_ENCODER = "fast"


@dataclass(frozen=True)
class Options:
    """What an assessment is asked for. A run stores them, so that it can be repeated."""

    history: Sequence[str] = ()  # Earlier venues' short names.
    slots: int | None = None
    encoder: str = DEFAULT_ENCODER
    seed: int = 0
    model_file: str = ""  # The digest of the ModelFile to start from.

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"The seed must be from 0 to {MAX_SEED}.")
        if not self.encoder.removeprefix(FAST_PREFIX).strip():
            raise UserError("The encoder's name is empty. To assess without text, use `none`.")

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"history": list(self.history)}

    @property
    def full_encoder(self) -> str:
        """The one name under which this encoder's vectors are cached."""
        name = self.encoder.removeprefix(FAST_PREFIX)
        prefix = self.encoder.removesuffix(name)
        if name != NO_ENCODER and name not in ALIASES and Path(name).is_dir():
            return prefix + str(Path(name).resolve())
        return prefix + ALIASES.get(name, name)
