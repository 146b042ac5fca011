"""Everything that a fit starts from, checked so that a venue's own decisions are not among it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inference.assessment.encoding import with_vectors
from inference.assessment.loading import LoadedVenue, load_venue
from inference.assessment.options import Options
from inference.concern.standards import Standards
from inference.models.assessment import ModelFile
from inference.pgpr.data import Edition
from inference.pgpr.model import Learner, Model
from inference.pgpr.model_file import Source, TrainedModel
from inference.pgpr.provenance import same_venue
from inference.pgpr.quality import Quality, overall_quality
from inference.pgpr.vectors import NO_ENCODER
from inference.runs import fingerprint
from jobs.errors import UserError
from venues.models import Venue
from venues.services import get_venue


@dataclass(frozen=True)
class FitInputs:
    own: LoadedVenue  # With its decisions, for evaluation and for next year's model. `edition` has none.
    history: list[LoadedVenue]
    start: TrainedModel
    options: Options
    encoder: str
    notes: list[str]

    @property
    def edition(self) -> Edition:
        return self.own.edition.undecided(self.options.slots)

    @cached_property
    def earlier_quality(self) -> list[Quality]:
        return [overall_quality(loaded.edition, self.options.seed) for loaded in self.history]

    @property
    def earlier(self) -> list[Edition]:
        found = zip(self.history, self.earlier_quality, strict=True)
        return [replace(loaded.edition, p_ignores=quality.graders.p_ignores) for loaded, quality in found]

    @cached_property
    def standards(self) -> Standards:
        """Those that the saved model brings, or else the shipped reader's."""
        try:
            return Standards.from_arrays(self.start.standards) if self.start.standards else Standards()
        except (KeyError, TypeError, ValueError) as error:
            raise UserError("The standards in the saved model are damaged.") from error

    def learner(self) -> Learner:
        return Learner(self.edition, self.earlier, self.start.model)

    def fingerprint(self) -> str:
        arrays: list[np.ndarray] = [loaded.marks for loaded in (self.own, *self.history)]
        for edition in (self.edition, *self.earlier):
            grades = edition.grades
            arrays += [edition.paper, edition.margin, edition.confidence, edition.counts, edition.labels]
            arrays += [
                grades.review,
                grades.grader,
                grades.value if grades.criteria is None else grades.criteria,
            ]
            arrays += [edition.gold.known, edition.gold.answers.value] if edition.gold else []
        return fingerprint(*arrays, np.frombuffer(self.start.to_bytes(), np.uint8))


def history_venues(venue: Venue, options: Options) -> list[Venue]:
    if venue.slug in options.history:
        raise UserError(f"{venue.slug} cannot be its own history: its decisions would predict themselves.")
    return [get_venue(slug) for slug in sorted(set(options.history))]


def gather_inputs(venue: Venue, options: Options, encoder: str) -> FitInputs:
    """`encoder` is the one whose cached vectors to use, which is none until they are all in."""
    history = [load_venue(earlier) for earlier in history_venues(venue, options)]
    own, saved = load_venue(venue), _start(venue, options)
    for earlier in history:
        if same_venue(own.marks, earlier.marks):
            raise UserError(
                f"{earlier.venue.slug} holds the same reviews as {venue.slug}, so it cannot be its history."
            )
    if source := _source_of(own, saved):
        raise UserError(
            f"The saved model has learned from the decisions of {source.name}, so it cannot assess "
            f"{venue.slug}: they are the same venue."
        )
    history = [earlier for earlier in history if not _source_of(earlier, saved)]  # Or it would count twice.
    notes = [
        f"{earlier.venue.name} has no decisions, so only its grades were learned from."
        for earlier in history
        if not np.isfinite(earlier.edition.labels).any()
    ]
    if saved.encoder not in (NO_ENCODER, options.full_encoder):
        notes.append(
            f"The saved model read text with {saved.encoder}. Assess with that encoder to use that part."
        )
    if options.slots and options.slots >= own.edition.n_papers:
        notes.append(f"There are {options.slots} places for only {own.edition.n_papers} reviewed papers.")
    if encoder != NO_ENCODER:
        own, *history = with_vectors([own, *history], encoder)
    return FitInputs(own, history, saved.for_encoder(encoder), options, encoder, notes)


def _source_of(loaded: LoadedVenue, saved: TrainedModel) -> Source | None:
    """This venue among those that the saved model has learned from, by name or by its reviews."""
    same = (s for s in saved.sources if s.name == loaded.venue.slug or same_venue(loaded.marks, s.marks))
    return next(same, None)


def _start(venue: Venue, options: Options) -> TrainedModel:
    if not options.model_file:
        return TrainedModel(Model.untrained(options.seed), NO_ENCODER, [])
    file = ModelFile.objects.filter(venue=venue, digest=options.model_file).first()
    if file is None:
        raise UserError("The saved model that this assessment started from is no longer here.")
    return TrainedModel.from_bytes(bytes(file.data))
