"""Changing who is on a venue's committee, and how they relate to its papers. All of it is audited."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from jobs.errors import UserError
from venues import audit
from venues.access import Viewer
from venues.edits import set_by_hand, set_relation_by_hand
from venues.models import Account, Member, Part, Relation, Role
from venues.search import paper_matches
from venues.services import add_member, clean_email, mark_changed, member_with_address

Action = audit.Action


class HasAnotherRole(UserError):
    """The person to be added is at the venue already, and their role would change."""


def search_members(viewer: Viewer, words: str = "", role: str = "") -> QuerySet[Member]:
    # Not in the order of import, which would tell who reviewed which paper.
    members = viewer.venue.members.order_by(Length("external_id"), "external_id")
    if not viewer.sees_all_papers:
        # Someone known only as an author is listed only if the viewer may see one of their papers.
        seen = visible_relations(viewer)
        hidden = Relation.objects.filter(paper_id__in=viewer.conflicted_paper_ids)
        members = members.exclude(
            Q(role=Role.NONE, pk__in=hidden.values("member")) & ~Q(pk__in=seen.values("member"))
        )
    if words:
        members = members.filter(
            Q(name__icontains=words) | Q(email__icontains=words) | Q(external_id__iexact=words)
        )
    return members.filter(role=role) if role else members


@transaction.atomic
def add_person(viewer: Viewer, email: str, role: Role, name: str = "", *, change_role: bool = True) -> Member:
    """Without `change_role`, someone who is here already with another role is left as they are."""
    if known := member_with_address(viewer.venue, clean_email(email)):
        # To say that an author is here already would tell of a paper that the viewer may not see.
        listed = search_members(viewer).filter(pk=known.pk).exists()
        if listed and known != viewer.member and known.role != role and not change_role:
            raise HasAnotherRole(
                f"{known} is here already, with the role “{known.get_role_display()}”. Nothing was changed."
            )
        return change_person(viewer, known, email=email, role=role, name=name or known.name)
    member = add_member(viewer.venue, email, role, name, viewer)
    if name:
        mark_changed(viewer.venue, Part.PEOPLE)
    audit.record(viewer, Action.CHANGED_ACCESS, f"Added {member.email} as {role.label.lower()}")
    return member


@transaction.atomic
def change_person(viewer: Viewer, member: Member, *, email: str, role: Role, name: str) -> Member:
    email = clean_email(email) if email else ""
    if member == viewer.member and (email, role) != (member.email, member.role):
        # This keeps a chair at every venue, and keeps chairs from shedding their conflicts.
        raise UserError("You cannot change your own role or address. Ask another chair.")
    if email and viewer.venue.members.filter(email=email).exclude(pk=member.pk).exists():
        raise UserError(f"Someone else at this venue already has the address {email}.")
    if (email, role) != (member.email, member.role):
        before = f"{member.email or 'no email'}, {member.get_role_display().lower()}"
        after = f"{email or 'no email'}, {role.label.lower()}"
        audit.record(viewer, Action.CHANGED_ACCESS, f"Changed {member.external_id} from {before} to {after}")
    if email != member.email:
        # Links that were handed out may have gone to the wrong address.
        Account.objects.filter(guest_of=member).delete()
    if name != member.name:
        mark_changed(viewer.venue, Part.PEOPLE)
    set_by_hand(viewer, member, email=email, role=role, name=name)
    return member


def visible_relations(viewer: Viewer) -> QuerySet[Relation]:
    return Relation.objects.filter(viewer.paper_filter("paper_id"), paper__venue=viewer.venue)


def search_relations(viewer: Viewer, words: str = "", kind: str = "") -> QuerySet[Relation]:
    relations = (
        visible_relations(viewer).prefetch_related("paper", "member").order_by("paper", "member", "kind")
    )
    if words:
        papers = viewer.papers().filter(paper_matches(words))
        relations = relations.filter(Q(paper__in=papers) | Q(member__in=search_members(viewer, words)))
    return relations.filter(kind=kind) if kind else relations


@transaction.atomic
def add_relation(viewer: Viewer, paper_id: str, person: str, kind: Relation.Kind) -> Relation:
    """`person` is a reviewer id or an email."""
    paper = viewer.papers().filter(external_id=paper_id).first()
    if paper is None:
        raise UserError("You have no paper with that id.")
    members = search_members(viewer)
    member = members.filter(email=person.lower()).first() or members.filter(external_id=person).first()
    if member is None:
        raise UserError("Nobody at this venue has that id or email. Add them under People first.")
    relation, created = Relation.objects.get_or_create(paper=paper, member=member, kind=kind)
    if created:
        if kind == Relation.Kind.AREA_CHAIR and member.role == Role.REVIEWER:
            set_by_hand(viewer, member, role=Role.AREA_CHAIR)
        set_relation_by_hand(viewer, relation, exists=True)
        _record_change(viewer, "Added", relation)
    return relation


def cannot_work_on(relation: Relation) -> str:
    """Why the person to whom this relation gives a paper cannot open it. Empty if they can."""
    member = relation.member
    if relation.kind in Relation.CONFLICTING:
        return ""
    if member.role == Role.NONE:
        return (
            f"{member} has no access to this venue, so cannot open the paper. Give them a role under People."
        )
    if member.relations.filter(paper=relation.paper_id, kind__in=Relation.CONFLICTING).exists():
        return f"{member} has a conflict with this paper, so it stays hidden from them."
    return (
        "" if member.email else f"{member} has no email, so they cannot sign in. Give them one under People."
    )


@transaction.atomic
def remove_relation(viewer: Viewer, relation: Relation) -> None:
    _record_change(viewer, "Removed", relation)
    relation.delete()
    set_relation_by_hand(viewer, relation, exists=False)


def _record_change(viewer: Viewer, verb: str, relation: Relation) -> None:
    paper, kind = relation.paper, relation.get_kind_display().lower()
    detail = f"{verb} {relation.member.external_id} on paper {paper.external_id}: {kind}"
    audit.record(viewer, Action.CHANGED_ACCESS, detail, paper)
    mark_changed(viewer.venue, Part.PEOPLE)
