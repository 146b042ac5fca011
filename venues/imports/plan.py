"""Everything that an import would change, worked out before anything is written."""

from copy import deepcopy
from dataclasses import asdict, fields
from statistics import fmean
from typing import Any

from django.utils import timezone

from jobs.progress import Progress
from venues import audit
from venues.access import Viewer
from venues.decisions import CONFIRMED
from venues.imports.absences import Absences
from venues.imports.changes import Change, summary_lines, totals_of
from venues.imports.discussion import DiscussionPlan
from venues.imports.erased import hide_metareviewers, remove_signatures
from venues.imports.graded_texts import keep_graded_texts
from venues.imports.history import record_history
from venues.imports.incoming import Incoming, read_reviews
from venues.imports.merge import Merge
from venues.imports.metareviews import drop_metareviews
from venues.imports.papers import PaperPlan
from venues.imports.people import PeoplePlan
from venues.imports.relations import RelationPlan, importers_conflicts
from venues.imports.reviews import ReviewPlan, assign_keys, stored_reviews
from venues.imports.source_ids import use_stored_keys
from venues.models import Paper, Part, Venue
from venues.models.venue import LEVEL_IDS
from venues.parsers.bundle import Bundle
from venues.parsers.cells import quoted, squash
from venues.parsers.choices import ChoiceNeeded, Choices, Remembered
from venues.parsers.review_form import ReviewForm
from venues.parsers.scales import Ladder, scale_with_cut, score_ladder, with_preset
from venues.parsers.scores import Score, parse_score
from venues.scale import Scale
from venues.services import mark_changed

# With this many scores, all on one side of the cut, the cut is a mistake.
ENOUGH_SCORES = 30


class Plan:
    """If `problem` is set, the plan goes as far as it could without that choice, and cannot be written."""

    def __init__(self, viewer: Viewer, bundle: Bundle, choices: Choices, progress: Progress) -> None:
        self.viewer, self.venue, self.bundle, self.choices = viewer, viewer.venue, bundle, choices
        self.kept = remembered(self.venue)
        use_stored_keys(self.venue, bundle)
        self.merge = Merge(self.venue, choices.take_source)
        self.people = PeoplePlan(viewer, bundle, self.merge)
        pseudonyms = hide_metareviewers(bundle, self.people.erased)
        # What is stored of these is left alone: nobody may change a paper that they may not see.
        self.conflicts = importers_conflicts(bundle, self.people)
        self.papers = PaperPlan(
            self.venue, bundle, choices.decisions, self.kept.decisions, self.merge, self.conflicts
        )
        drop_metareviews(bundle, self.papers.papers, pseudonyms)
        self.relations = RelationPlan(bundle, self.papers.papers, self.people)
        self.stored = stored_reviews(self.venue, self.people)
        self._reviewed = {state.paper for state in self.stored.values()}
        self.absences = Absences(self.venue, bundle, choices, self.papers.papers, self._reviewed)
        self.form, self.ladder = ReviewForm(), Ladder()
        self.incoming: list[Incoming] = []
        self.reviews: ReviewPlan | None = None
        self.discussion: DiscussionPlan | None = None
        self.scale: Scale | None = None
        self.problem = ""
        try:
            self._plan_reviews(progress)
        except ChoiceNeeded as error:
            self.problem = str(error)

    @property
    def changes(self) -> list[Change]:
        reviews = self.reviews.changes if self.reviews else []
        discussion = self.discussion.changes if self.discussion else []
        return reviews + self.papers.changes + self.people.changes + self.relations.changes + discussion

    @property
    def left_alone(self) -> bool:
        """Whether the venue already has a paper with which the importer has a conflict."""
        return any(paper.pk for key in self.conflicts if (paper := self.papers.papers.get(key)))

    @property
    def writes(self) -> bool:
        parts = any(part and part.writes for part in (self.papers, self.merge, self.reviews, self.discussion))
        settings = any(getattr(self.venue, name) != value for name, value in self._settings().items())
        return bool(self.venue.pk is None or self.changes or parts or settings)

    def _plan_reviews(self, progress: Progress) -> None:
        bundle, choices, kept = self.bundle, self.choices, self.kept
        wanted = with_preset(choices, kept)
        kept.levels, kept.accept_from, kept.borderline = wanted.levels, wanted.accept_from, wanted.borderline
        if bundle.reviews:
            self.form.choose(bundle, choices, kept)
            keep_graded_texts(self.venue, bundle, self.form, choices, kept)
            self.incoming = read_reviews(bundle, self.form, progress)
        progress("Comparing with the venue")
        stored, left_alone = self.stored, self.conflicts & self._reviewed
        if bundle.reviews and not any(review.score for review in self.incoming):
            raise ChoiceNeeded(f"{bundle.reviews[0].where}: no review has a {quoted(self.form.score[0])}.")
        self.incoming = [review for review in self.incoming if review.record.paper not in left_alone]
        kept_papers = left_alone | self.absences.keep_their_reviews
        assign_keys(self.incoming, stored, self.people)
        keep_missing = choices.keep_missing or not bundle.reviews
        seen: dict[Score, str] = {}
        for review in self.incoming:
            if review.score:
                seen.setdefault(review.score, review.record.where)
        replaced = {review.record.key for review in self.incoming}
        for state in stored.values():
            stays = (keep_missing or state.paper in kept_papers) and not state.removed
            if stays and state.key not in replaced and (score := parse_score(state.label)):
                seen.setdefault(score, "A review that was imported earlier")
        on_form = bundle.fields[self.form.score[0]].levels if len(self.form.score) == 1 else []
        if on_form and not (choices.levels or choices.preset) and _same_order(kept.levels, on_form):
            kept.levels = []
        self.ladder = score_ladder(seen, kept.levels, on_form, kept.accept_from or kept.borderline)
        if self.ladder.declared:
            kept.levels = [level.symbol for level in self.ladder.levels]
        self.reviews = ReviewPlan(bundle, self.form, self.ladder, self.people, stored, left_alone)
        has_text = bool(self.form.shown or choices.text)
        self.reviews.compare(
            self.incoming, has_text=has_text, keep_missing=keep_missing, kept_papers=kept_papers
        )
        self.discussion = DiscussionPlan(
            self.venue, self.papers.papers, self.reviews, self.conflicts, keep_missing=choices.keep_missing
        )
        # A venue that was made in the browser may get its people and papers before any review.
        if seen or self.venue.pk is None:
            self.scale = scale_with_cut(self.ladder, kept.accept_from, kept.borderline)
            self._check_scale(self.scale, self.reviews)

    def _check_scale(self, scale: Scale, reviews: ReviewPlan) -> None:
        scored = [state for state in reviews.after.values() if state.score is not None and not state.removed]
        scores = {state.score for state in scored if state.score is not None}
        if scores and not min(scores) <= scale.cut <= max(scores):
            side = "below" if scale.cut > max(scores) else "above"
            message = f"Every score is {side} the accepting score, {scale.label(scale.cut)}."
            if len(scored) >= ENOUGH_SCORES and not self.ladder.declared:
                raise ChoiceNeeded(f"{message} Correct that or, if it is right, list the levels (--levels).")
            self.bundle.note(message)
        accepted, rejected = (
            [state.score or 0 for state in scored if self.papers.papers[state.paper].outcome == outcome]
            for outcome in ("accept", "reject")
        )
        if min(len(accepted), len(rejected)) >= 5 and fmean(accepted) < fmean(rejected):
            self.bundle.note(
                "Accepted papers have worse scores than rejected ones. If the scale runs the other way, list "
                "its levels, worst first (--levels)."
            )

    def _settings(self) -> dict[str, Any]:
        """The venue's own fields, as they will be."""
        venue, kept = self.venue, deepcopy(self.kept)
        self.form.remember(self.bundle, self.choices, kept)
        named = set(map(squash, self.choices.decisions))
        chosen = {label: meaning for label, meaning in self.papers.meanings.items() if squash(label) in named}
        # Only HotCRP's JSON says that a label of the venue's own is a desk rejection.
        gone = {
            label: meaning
            for label, meaning in self.bundle.decision_meanings.items()
            if meaning in Paper.Status.values
        }
        kept.decisions = gone | kept.decisions | chosen
        outcomes = {
            label: meaning if meaning in Paper.Outcome.values else "" for label, meaning in chosen.items()
        }
        confirmed = venue.import_settings.get(CONFIRMED, {}) | outcomes
        settings = venue.import_settings | asdict(kept) | {CONFIRMED: confirmed}
        if not (self.scale and self.reviews and (self.reviews.after or venue.cut is not None)):
            return {"import_settings": settings}
        return {
            "import_settings": settings | _level_ids(venue, self.scale),
            "levels": [[level.value, level.label] for level in self.scale.levels],
            "cut": self.scale.cut,
            "cut_is_borderline": self.scale.borderline,
        }

    def write(self, progress: Progress) -> None:
        """Call inside a transaction that holds the venue's lock."""
        if self.problem or self.reviews is None or self.discussion is None:
            raise ChoiceNeeded(self.problem)
        venue, left_alone = self.venue, self.left_alone
        before = (venue.levels, venue.cut, venue.cut_is_borderline)
        for name, value in self._settings().items():
            setattr(venue, name, value)
        venue.save()
        self.merge.write()
        self.papers.write()
        self.people.write(self.reviews.writers() + self.relations.members())
        self.relations.write()
        self.reviews.write(venue, self.papers.papers, progress)
        self.people.finish()
        remove_signatures(self.bundle, self.people.erased)
        # The first reviews are where the history starts, and no news.
        now = timezone.now() if self.stored else None
        self.discussion.write(now)
        if now:
            record_history(venue, self.changes, now)
        rescaled = before != (venue.levels, venue.cut, venue.cut_is_borderline)
        parts = self.reviews.changed_parts | self.papers.changed_parts | self.discussion.changed_parts
        if rescaled:
            parts.add(Part.SCORES)
        if self.people.changes or self.relations.changes:
            parts.add(Part.PEOPLE)
        if self.merge.writes:
            parts.add(Part.EDITS)
        if parts:
            mark_changed(venue, *parts)
        if rescaled or self.changes:
            self._audit(left_alone)

    def _audit(self, left_alone: bool) -> None:
        names = ", ".join(name for name, _ in self.bundle.files)[:1000] or "records"
        parts = [f"Imported {names}.", *summary_lines(totals_of(self.changes))]
        if left_alone:
            parts.append("The importer's conflicts were left as they were.")
        audit.record(self.viewer, audit.Action.CHANGED_DATA, " ".join(parts))
        for each in self.merge.disagreements.values():
            if each.source_taken:
                detail = f"Took the import's {each.field} for {each.what} {each.key}: {each.source or 'none'}"
                audit.record(
                    self.viewer, audit.Action.CHANGED_DATA, detail, self.papers.papers.get(each.paper)
                )
        if promoted := [member for member in self.people.promoted if member.email]:
            names = ", ".join(f"{member.email} ({member.get_role_display().lower()})" for member in promoted)
            audit.record(self.viewer, audit.Action.CHANGED_ACCESS, f"An import gave roles to {names}")


def _level_ids(venue: Venue, scale: Scale) -> dict[str, Any]:
    """Once levels have been renumbered, each is known by its first value, and any new one by its label."""
    old = {label: value for value, label in venue.levels}
    if LEVEL_IDS not in venue.import_settings and all(
        old.get(level.label, level.value) == level.value for level in scale.levels
    ):
        return {}
    new = {level.label: level.label for level in scale.levels}
    return {LEVEL_IDS: new | old | venue.import_settings.get(LEVEL_IDS, {})}


def remembered(venue: Venue) -> Remembered:
    """The last import's choices. The venue's own scale wins, since it can be set in other ways too."""
    known = {field.name for field in fields(Remembered)}
    kept = Remembered(**{name: value for name, value in venue.import_settings.items() if name in known})
    if venue.cut is not None:
        scale = venue.scale
        cut = scale.label(scale.cut)
        kept.accept_from, kept.borderline = ("", cut) if scale.borderline else (cut, "")
        if kept.levels or "levels" not in venue.import_settings:
            kept.levels = [level.label for level in scale.levels]
    kept.decisions = dict(kept.decisions)
    for label, outcome in venue.import_settings.get(CONFIRMED, {}).items():
        if outcome or kept.decisions.get(label) not in Paper.Status.values:
            kept.decisions[label] = outcome or "none"
    return kept


def _same_order(earlier: list[str], on_form: list[Score]) -> bool:
    """Whether the form may replace the earlier levels: it must not undo a chair's reversal of them."""
    return [level.symbol for level in on_form if level.symbol in earlier] == earlier
