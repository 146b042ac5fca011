"""Papers and their decisions. An import removes no paper, and an empty cell erases nothing."""

from venues.bulk import CHUNK_SIZE, update_objects
from venues.imports.changes import Change
from venues.models import Paper, Part, Venue
from venues.parsers.bundle import Bundle
from venues.parsers.cells import quoted, squash
from venues.parsers.choices import ChoiceNeeded
from venues.parsers.decisions import MEANINGS, guess_meaning
from venues.parsers.records import PaperRecord

FIELDS = ("title", "track", "status", "decision", "outcome")
FIELD_PARTS = {"title": Part.TEXTS, "track": Part.SCORES, "status": Part.SCORES, "outcome": Part.DECISIONS}
LABEL_LENGTH = 255


class PaperPlan:
    def __init__(self, venue: Venue, bundle: Bundle, chosen: dict[str, str], earlier: dict[str, str]) -> None:
        self.papers = {paper.external_id: paper for paper in Paper.objects.filter(venue_id=venue.pk or 0)}
        self.meanings = self._meanings(bundle, chosen, earlier)
        self.changes: list[Change] = []
        self.changed_parts: set[Part] = set()
        self._new: list[Paper] = []
        self._changed: list[Paper] = []
        # A label that is given a meaning has it on every paper, in the files or not.
        relabelled = {
            key: PaperRecord(key, decision=paper.decision)
            for key, paper in self.papers.items()
            if paper.decision in self.meanings and paper.status == Paper.Status.ACTIVE
        }
        for key, record in (relabelled | bundle.papers).items():
            if key in self.papers:
                self._update(self.papers[key], record, relabelled.get(key))
            else:
                self.papers[key] = paper = Paper(venue=venue, external_id=key)
                self._fill(paper, record)
                self._new.append(paper)
                self.changed_parts.add(Part.SCORES)
                self.changes.append(Change("paper", "added", key, key))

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
        paper.title = record.title or paper.title
        paper.track = (record.track or paper.track)[:LABEL_LENGTH]
        if record.decision:
            label = record.decision[:LABEL_LENGTH]
            meaning = self.meanings[label]
            gone = meaning in Paper.Status.values
            paper.status = meaning if gone else Paper.Status.ACTIVE
            paper.decision = "" if gone else label
            paper.outcome = meaning if meaning in Paper.Outcome.values else ""
        if record.deleted:
            paper.status = Paper.Status.WITHDRAWN

    def _update(self, paper: Paper, record: PaperRecord, relabelled: PaperRecord | None) -> None:
        before = {name: getattr(paper, name) for name in FIELDS}
        if relabelled:
            self._fill(paper, relabelled)
        self._fill(paper, record)
        details = [
            name if name == "title" else f"{name} {old or 'none'} → {getattr(paper, name) or 'none'}"
            for name, old in before.items()
            if old != getattr(paper, name)
        ]
        self.changed_parts |= {
            FIELD_PARTS[name] for name in FIELD_PARTS if before[name] != getattr(paper, name)
        }
        if details:
            self._changed.append(paper)
            self.changes.append(Change("paper", "changed", record.key, record.key, ", ".join(details)))

    def write(self) -> None:
        Paper.objects.bulk_create(self._new, CHUNK_SIZE)
        update_objects(Paper, FIELDS, self._changed)
