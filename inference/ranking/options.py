from dataclasses import dataclass

from django.db import models

from inference.bopa.result import DEFAULT_TIME_LIMIT
from inference.runs import MAX_SEED
from jobs.errors import UserError

MAX_TIME_LIMIT = 24 * 3600


class Method(models.TextChoices):
    CALIBRATED = "calibrated", "Calibrated"
    BOPA = "bopa", "BOPA"


@dataclass(frozen=True)
class Options:
    slots: int
    method: str = Method.CALIBRATED.value
    reliability: bool = False
    weight_by_grades: bool = False
    seed: int = 0
    time_limit: float = DEFAULT_TIME_LIMIT

    def __post_init__(self) -> None:
        if self.slots < 1:
            raise UserError("The number of places must be at least 1.")
        if self.method not in Method.values:
            raise UserError(f"There is no method called {self.method!r}. Use {' or '.join(Method.values)}.")
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"The seed must be from 0 to {MAX_SEED}.")
        if not 0 < self.time_limit <= MAX_TIME_LIMIT:
            raise UserError(f"The time limit must be above 0 and at most {MAX_TIME_LIMIT} seconds.")
        if self.method == Method.BOPA and self.reliability and self.weight_by_grades:
            raise UserError(
                "BOPA cannot both learn reliabilities and weight reviews by their grades. "
                "Choose one, or use the calibrated method, which does both."
            )
