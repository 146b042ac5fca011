"""Machines' grades, which reach `concern` and nothing else."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grading.models import Grader
from inference.concern.evidence import GradeLevels, Tally
from inference.concern.faults import Opinion
from inference.concern.machines import FEWEST_SHARED, MachineAgreement, Trust, joined, joined_traits
from inference.models.runs import Run
from inference.pgpr.data import Floats, Grades, Ints
from inference.pgpr.quality import GraderTraits

ADVICE = {
    Trust.UNTESTED: (
        f"Fewer than {FEWEST_SHARED} of its reviews have people's grades too, so its grades count for "
        "little. Have both grade the same reviews, and assess again."
    ),
    Trust.UNCLEAR: "It is too early to say, so its grades count in part. More shared reviews will tell.",
    Trust.WORTH_IT: "It rates reviews as your graders do, so its grades move the concern as theirs do.",
    Trust.NOT_WORTH_IT: "It does not rate reviews as your graders do, so its grades count for very little.",
}


@dataclass(frozen=True)
class Machines:
    grades: Grades
    grader_ids: Ints
    traits: GraderTraits

    def log_ratio(
        self, people: Grades, traits: GraderTraits, levels: GradeLevels, opinion: Opinion, by_people: Floats
    ) -> Floats:
        """Each review's evidence from people and machines together. `by_people` is that without machines."""
        both = joined(people, len(traits.bias), self.grades)
        tally = Tally.of(both, joined_traits(traits, self.traits), len(by_people))
        graded = np.bincount(self.grades.review, minlength=len(by_people)) > 0
        return np.where(graded, levels.weigh(tally, opinion).log_ratio, by_people)


@dataclass(frozen=True)
class MachineReport:
    """For the Graders page and the API."""

    trust: Trust
    advice: str
    shared: int
    correlation: float | None
    low: float | None
    high: float | None


def stored_form(names: list[str], agreements: list[MachineAgreement]) -> dict[str, Any]:
    """For a run's diagnostics: by the graders' own ids, which an archive keeps."""
    return {name: vars(each) for name, each in zip(names, agreements, strict=True)}


def machine_report(grader: Grader, run: Run | None) -> MachineReport | None:
    """As of that assessment. None for a person."""
    if not grader.is_machine:
        return None
    stored = run.diagnostics.get("concern", {}).get("machines", {}) if run else {}
    found = MachineAgreement(**stored.get(grader.external_id, {"shared": 0, "correlation": 0}))
    if found.trust == Trust.UNTESTED:
        return MachineReport(found.trust, ADVICE[found.trust], found.shared, None, None, None)
    return MachineReport(found.trust, ADVICE[found.trust], found.shared, found.correlation, *found.interval)
