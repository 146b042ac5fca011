"""The part of an assessment that joins the reader with the graders, and learns the venue's standards."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from inference.assessment.concern_inputs import load_complaints, load_features, load_opinion, load_verdicts
from inference.assessment.inputs import FitInputs
from inference.assessment.loading import LoadedVenue, load_grades
from inference.assessment.machine_grades import Machines, stored_form
from inference.concern.evidence import Evidence, GradeLevels, Tally, posterior
from inference.concern.faults import Opinion
from inference.concern.learning import MIN_REVIEWS, Examples, Learned, learn_standards
from inference.concern.machines import judge_machines
from inference.concern.standards import Standards
from inference.pgpr.agreement import measure_agreement
from inference.pgpr.data import Floats, Ints
from inference.pgpr.quality import GraderTraits
from jobs.progress import Progress, silent
from venues.bulk import CHUNK_SIZE, chunks

MOST_EXAMPLES = 2000  # More would add little but time. This edition's come first.


@dataclass(frozen=True)
class Judged:
    """One venue's reviews as the reader, the graders and the chairs see them."""

    loaded: LoadedVenue
    opinion: Opinion
    kinds: Ints
    tally: Tally
    levels: GradeLevels
    evidence: Evidence
    verdicts: Floats

    @classmethod
    def of(cls, loaded: LoadedVenue, traits: GraderTraits) -> "Judged":
        opinion, kinds = load_opinion(loaded.venue, loaded.review_ids)
        tally = Tally.of(loaded.edition.grades, traits, len(loaded.edition))
        levels, verdicts = GradeLevels.fit(tally, opinion), load_verdicts(loaded.venue, loaded.review_ids)
        return cls(loaded, opinion, kinds, tally, levels, levels.weigh(tally, opinion), verdicts)

    def lessons(self, seed: int) -> Floats:
        """Each review's evidence to learn from; 0 for none. Graders who do not agree have no standard."""
        edition = self.loaded.edition
        agree = measure_agreement(edition.grades, edition.counts[:, 0], seed).signal is not False
        lessons = self.evidence.log_ratio * self.tally.graded * agree + self.verdicts
        return np.where(np.isnan(self.opinion.concern), 0, lessons)


@dataclass(frozen=True)
class Concerns:
    judged: Judged
    learned: Learned
    examples: int
    prior: Floats  # By the venue's standards and the chairs' verdicts, before the review's own grades.
    log_ratio: Floats  # The evidence of its grades, the machines' included.
    machines: Machines | None = None
    machine_agreement: dict[str, Any] = field(default_factory=dict)

    @property
    def concern(self) -> Floats:
        return posterior(self.prior, self.log_ratio)

    def summary(self) -> dict[str, Any]:
        standards = self.learned.standards
        return {
            "levels": self.judged.levels.to_json(),
            "examples": self.examples,
            "adapted": self.learned.held_out is not None,
            "gain": self.learned.gain,
            "learned_from": standards.reviews,
            "marked_down": standards.in_words(),
            "machines": self.machine_agreement,
        }


def fit_concerns(inputs: FitInputs, traits: GraderTraits, progress: Progress = silent) -> Concerns:
    """`traits` are those of this venue's graders."""
    progress("Joining the reader's opinion with the grades")
    own, seed = Judged.of(inputs.own, traits), inputs.options.seed
    earlier = zip(inputs.history, inputs.earlier_quality, strict=True)
    venues = [own, *(Judged.of(loaded, quality.graders) for loaded, quality in earlier)]

    rng, room, chosen = np.random.default_rng(seed), MOST_EXAMPLES, []
    for venue in venues:
        lessons = venue.lessons(seed)
        rows = np.sort(rng.permutation(np.flatnonzero(lessons))[:room])
        chosen.append((venue, rows, lessons[rows]))
        room -= len(rows)
    learned = Learned(inputs.standards, None, 0.0)
    if MOST_EXAMPLES - room >= MIN_REVIEWS:
        progress("Learning the venue's standards")
        learned = learn_standards(
            _examples([each for each in chosen if len(each[1])]), inputs.standards, seed
        )

    prior = _prior(learned.standards, own, progress)
    if learned.held_out is not None:  # Or a review's grades would count twice: in its prior, and after it.
        rows = chosen[0][1]
        prior[rows] = learned.held_out[: len(rows)]
    found = Concerns(
        own, learned, MOST_EXAMPLES - room, posterior(prior, own.verdicts), own.evidence.log_ratio
    )
    return _with_machines(found, traits, seed)


def _with_machines(found: Concerns, traits: GraderTraits, seed: int) -> Concerns:
    """They come in last, so that they teach nothing about the venue's standards or its graders."""
    judged, loaded = found.judged, found.judged.loaded
    grades, grader_ids = load_grades(loaded.venue, loaded.review_ids, by_machine=True)
    if not len(grades):
        return found
    people = loaded.edition.grades
    theirs, agreements = judge_machines(people, traits, grades, len(loaded.edition), seed)
    machines, graders = (
        Machines(grades, grader_ids, theirs),
        loaded.venue.graders.in_bulk(grader_ids.tolist()),
    )
    return replace(
        found,
        log_ratio=machines.log_ratio(people, traits, judged.levels, judged.opinion, found.log_ratio),
        machines=machines,
        machine_agreement=stored_form([graders[pk].external_id for pk in grader_ids.tolist()], agreements),
    )


def _examples(chosen: list[tuple[Judged, Ints, Floats]]) -> Examples:
    opinions, features, quoted, lessons, papers, first_paper = [], [], [], [], [], 0
    for venue, rows, lesson in chosen:
        ids = venue.loaded.review_ids[rows].tolist()
        opinions.append(venue.opinion[rows])
        features.append(load_features(ids))
        quoted.append(load_complaints(venue.loaded.venue, ids))
        lessons.append(lesson)
        papers.append(venue.loaded.edition.paper[rows] + first_paper)
        first_paper += venue.loaded.edition.n_papers
    return Examples(
        Opinion.joined(opinions),
        sparse.vstack(features, format="csr"),
        sparse.vstack(quoted, format="csr"),
        np.concatenate(lessons),
        np.concatenate(papers),
    )


def _prior(standards: Standards, venue: Judged, progress: Progress) -> Floats:
    if not standards.reads_text:
        return standards.prior(venue.opinion)
    parts, ids = [], venue.loaded.review_ids
    for done, rows in enumerate(chunks(range(len(ids)))):
        progress("Applying the venue's standards", done * CHUNK_SIZE, len(ids))
        parts.append(standards.prior(venue.opinion[np.array(rows)], load_features(ids[rows].tolist())))
    return np.concatenate(parts)
