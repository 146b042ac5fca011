"""Papers and their decisions. An import removes no paper, and an empty cell erases nothing."""

from collections.abc import Collection

from venues.bulk import CHUNK_SIZE, update_objects
from venues.imports.changes import Change, Value
from venues.imports.merge import Merge, shown
from venues.imports.metareviews import marks_after
from venues.models import Paper, Part, Venue
from venues.parsers.bundle import Bundle
from venues.parsers.cells import quoted, squash
from venues.parsers.choices import ChoiceNeeded
from venues.parsers.decisions import MEANINGS, guess_meaning
from venues.parsers.records import PaperRecord

FIELDS = ("title", "track", "status", "decision", "outcome")
UNLISTED = ("source_id", "metareviews")  # no result rests on these
FIELD_PARTS = {"title": Part.TEXTS, "track": Part.SCORES, "status": Part.SCORES}
FIELD_PARTS |= {"decision": Part.DECISIONS, "outcome": Part.DECISIONS}
LABEL_LENGTH = 255


class PaperPlan:
    def __init__(
        self,
        venue: Venue,
        bundle: Bundle,
        chosen: dict[str, str],
        earlier: dict[str, str],
        merge: Merge | None = None,
        left_alone: Collection[str] = (),
    ) -> None:
        stored = Paper.objects.filter(venue_id=venue.pk or 0).order_by("pk")
        self.papers = {paper.external_id: paper for paper in stored}
        self.meanings = self._meanings(bundle, chosen, earlier)
        self.changes: list[Change] = []
        self.changed_parts: set[Part] = set()
        self._merge = merge or Merge(venue)
        self._new: list[Paper] = []
        self._changed: list[Paper] = []
        self._metareviews: dict[str, dict[str, bool]] = {}
        for (key, name), is_meta in bundle.metareviews.items():
            self._metareviews.setdefault(key, {})[name] = is_meta
        for key, paper in self.papers.items():
            self._update(paper, None if key in left_alone else bundle.papers.get(key))
        for key, record in bundle.papers.items():
            if key not in self.papers:
                self.papers[key] = paper = Paper(venue=venue, external_id=key)
                self._fill(paper, record)
                self._apply_meaning(paper)
                self._new.append(paper)
                self.changed_parts.add(Part.SCORES)
                self.changes.append(Change("paper", "added", key, key, paper.title[:60]))

    @property
    def writes(self) -> bool:
        return bool(self._new or self._changed)

    def _meanings(self, bundle: Bundle, chosen: dict[str, str], earlier: dict[str, str]) -> dict[str, str]:
        """What each label means: as chosen now, as the venue has it, or as the export says or looks."""
        stored = {paper.decision: paper.outcome or "none" for paper in self.papers.values() if paper.decision}
        labels = {record.decision[:LABEL_LENGTH] for record in bundle.papers.values() if record.decision}
        for label, meaning in chosen.items():
            if meaning not in MEANINGS:
                raise ChoiceNeeded(f"A decision means one of {', '.join(MEANINGS)}, not {quoted(meaning)}.")
            if squash(label) not in map(squash, labels | stored.keys()):
                raise ChoiceNeeded(f"No paper has the decision {quoted(label)}.")
        labels |= {label for label in stored if squash(label) in map(squash, chosen)}
        known = {
            squash(label): meaning
            for source in (bundle.decision_meanings, earlier, stored, chosen)
            for label, meaning in source.items()
        }
        return {label: known.get(squash(label)) or guess_meaning(label) for label in sorted(labels)}

    def _fill(self, paper: Paper, record: PaperRecord) -> None:
        label = (record.decision or "")[:LABEL_LENGTH]
        status = Paper.Status.ACTIVE if label or record.active else ""
        if label and self.meanings[label] in Paper.Status.values:
            status, label = self.meanings[label], ""
            if not self._merge.edit_of(paper, "decision"):
                paper.decision = ""
        elif record.active and record.decision == "":
            paper.decision = self._merge.value(paper, "decision", "")
        said = {
            "title": record.title,
            "track": (record.track or "")[:LABEL_LENGTH],
            "status": Paper.Status.WITHDRAWN if record.deleted else status,
            "decision": label,
        }
        for name, value in said.items():
            if value:
                setattr(paper, name, self._merge.value(paper, name, str(value)))
        paper.source_id = record.source_id or paper.source_id
        paper.metareviews = marks_after(paper, self._metareviews.get(record.key, {}))

    def _apply_meaning(self, paper: Paper) -> None:
        """A label that is given a meaning has it on every paper, in the files or not."""
        meaning = self.meanings.get(paper.decision, paper.outcome) if paper.decision else ""
        if meaning in Paper.Status.values:
            paper.status, paper.decision = meaning, ""
        paper.outcome = meaning if meaning in Paper.Outcome.values else ""

    def _update(self, paper: Paper, record: PaperRecord | None) -> None:
        before = {name: getattr(paper, name) for name in FIELDS}
        unlisted = [getattr(paper, name) for name in UNLISTED]
        if record:
            self._fill(paper, record)
        if paper.decision or before["decision"]:
            self._apply_meaning(paper)
        values = tuple(
            Value(name, shown(name, old), shown(name, getattr(paper, name)))
            for name, old in before.items()
            if old != getattr(paper, name)
        )
        self.changed_parts |= {FIELD_PARTS[value.field] for value in values}
        if values or unlisted != [getattr(paper, name) for name in UNLISTED]:
            self._changed.append(paper)
        if values:
            key = paper.external_id
            self.changes.append(Change("paper", "changed", key, key, ", ".join(map(str, values)), values))

    def write(self) -> None:
        Paper.objects.bulk_create(self._new, CHUNK_SIZE)
        update_objects(Paper, (*FIELDS, *UNLISTED), self._changed)
