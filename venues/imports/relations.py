"""Who has what to do with which paper. An import removes no conflict."""

from jobs.errors import UserError
from venues.bulk import chunks
from venues.imports.changes import Change
from venues.imports.people import PeoplePlan
from venues.models import Member, Paper, Relation
from venues.parsers.bundle import Bundle
from venues.parsers.cells import listed, quoted


def importers_conflicts(bundle: Bundle, people: PeoplePlan) -> set[str]:
    """The papers with which the importer has a conflict, stored or in the files."""
    if people.importer is None:
        return set()
    stored = Relation.objects.filter(member__in=people.importers_records(), kind__in=Relation.CONFLICTING)
    given = {
        paper
        for paper, person, kind in bundle.relations
        if kind in Relation.CONFLICTING and people.members[person] is people.importer
    }
    return given.union(stored.values_list("paper__external_id", flat=True))


class RelationPlan:
    """Adds relations. A paper's area chairs and assigned reviewers are replaced where the files give any."""

    def __init__(self, bundle: Bundle, papers: dict[str, Paper], people: PeoplePlan) -> None:
        keys = {paper.pk: key for key, paper in papers.items()}
        rows = Relation.objects.filter(paper__venue_id=people.venue.pk or 0)
        stored = {
            (keys[paper], member.external_id, kind): (pk, member_pk)
            for pk, paper, member_pk, kind in rows.values_list("pk", "paper_id", "member_id", "kind")
            if (member := people.after(people.as_stored(member_pk)))
        }
        self.importers_conflicts = importers_conflicts(bundle, people)
        left_alone = {
            (paper, kind)
            for paper, _, kind in stored
            if paper in self.importers_conflicts and kind not in Relation.CONFLICTING
        }
        self._papers = papers
        self._given: dict[tuple[str, str, str], Member] = {}
        for (paper, person, kind), where in bundle.relations.items():
            if paper not in papers:
                raise UserError(
                    f"{where}: there is no paper {quoted(paper)}. Correct it, or import the papers first."
                )
            if (paper, kind) not in left_alone:
                member = people.members[person]
                self._given[paper, member.external_id, kind] = member

        def duty(paper: str, who: str, kind: str) -> tuple[str, str, bool]:
            """HotCRP's leads and its metareviewers come in different files, and do not replace each other."""
            return paper, kind, kind == Relation.Kind.AREA_CHAIR and who in papers[paper].metareviews

        replaced = {duty(*key) for key in self._given if key[2] not in Relation.CONFLICTING}
        related = people.merge.related
        self._new = [
            (paper, who, kind)
            for (paper, who, kind), member in self._given.items()
            if related(papers[paper], member.pk, kind, True, who) and (paper, who, kind) not in stored
        ]
        self._gone = {
            (paper, who, kind): pk
            for (paper, who, kind), (pk, member_pk) in stored.items()
            if duty(paper, who, kind) in replaced
            and (paper, who, kind) not in self._given
            and not related(papers[paper], member_pk, kind, False, who)
        }
        self.changes = [
            Change("relation", action, who, paper, f"{kind.replace('_', ' ')}, paper {paper}")
            for action, relations in [("added", self._new), ("removed", list(self._gone))]
            for paper, who, kind in relations
        ]
        self._note_strangers(bundle, people)

    def _note_strangers(self, bundle: Bundle, people: PeoplePlan) -> None:
        reviewers = {review.reviewer for review in bundle.reviews}
        unknown = {
            key for key, member in people.members.items() if not (member.pk or member.email or member.name)
        }
        if strangers := {
            person
            for (paper, person, _), where in bundle.relations.items()
            if where
            and person in unknown
            and person not in reviewers
            and paper not in self.importers_conflicts
        }:
            bundle.note(f"The relations name people whom nothing else names: {listed(sorted(strangers))}.")

    def members(self) -> list[Member]:
        return list(self._given.values())

    def write(self) -> None:
        for chunk in chunks(self._gone.values()):
            Relation.objects.filter(pk__in=chunk).delete()
        for keys in chunks(self._new):
            rows = [
                Relation(paper_id=self._papers[key[0]].pk, member_id=self._given[key].pk, kind=key[2])
                for key in keys
            ]
            Relation.objects.bulk_create(rows)
