from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from jobs.errors import UserError
from jobs.models import Job
from peerlens.api.fields import Input, optional_choice, optional_text
from peerlens.api.operations import CHAIRS, operation
from peerlens.api.v1.jobs import JobSerializer
from venues import audit, people, sign_in_mail
from venues.access import Viewer
from venues.models import Member, Relation, Role


class PersonSerializer(serializers.ModelSerializer):
    reviewer_id = serializers.CharField(source="external_id")

    class Meta:
        model = Member
        fields = ["id", "reviewer_id", "email", "name", "role"]


class PeopleQuery(Input):
    q = optional_text("Words in a name or an email, or a reviewer id.")
    role = optional_choice(Role.choices)


class NewPerson(Input):
    email = serializers.EmailField(max_length=254)
    role = serializers.ChoiceField(Role.choices)
    name = optional_text("Masked wherever a review mentions it.")
    change_role = serializers.BooleanField(
        default=True, help_text="If false, a known address with another role is refused."
    )


class PersonChange(Input):
    email = serializers.EmailField(max_length=254, allow_blank=True, required=False)
    role = serializers.ChoiceField(Role.choices, required=False)
    name = serializers.CharField(max_length=255, allow_blank=True, required=False)


@operation(CHAIRS, PersonSerializer, takes=PeopleQuery, paged=True)
def list_people(viewer: Viewer, q: str, role: str) -> QuerySet[Member]:
    """List people"""
    audit.record_identities_seen(viewer, "Opened the list of people")
    return people.search_members(viewer, q, role)


@operation(CHAIRS, PersonSerializer, takes=NewPerson, status=201)
def add_person(viewer: Viewer, email: str, role: str, name: str, change_role: bool) -> Member:
    """Add a person, or give a known address this role

    No mail is sent until you invite them.
    """
    return people.add_person(viewer, email, Role(role), name, change_role=change_role)


@operation(CHAIRS, PersonSerializer)
def get_person(viewer: Viewer, pk: int) -> Member:
    """Read a person"""
    return get_object_or_404(list_people.run(viewer, "", ""), pk=pk)


@operation(CHAIRS, PersonSerializer, takes=PersonChange)
def change_person(viewer: Viewer, pk: int, **changes: Any) -> Member:
    """Change a person's email, name or role"""
    member = get_person.run(viewer, pk)
    new = {"email": member.email, "name": member.name, "role": member.role} | changes
    return people.change_person(viewer, member, email=new["email"], name=new["name"], role=Role(new["role"]))


@operation(CHAIRS, JobSerializer, status=202)
def invite_person(viewer: Viewer, pk: int) -> Job:
    """Mail a person a sign-in link"""
    member = get_object_or_404(people.search_members(viewer), pk=pk)
    if not member.email or member.role == Role.NONE:
        raise UserError("Only someone with an email and a role can be invited.")
    return sign_in_mail.invite(member)


class RelationSerializer(serializers.ModelSerializer):
    paper_id = serializers.CharField(source="paper.external_id")
    reviewer_id = serializers.CharField(source="member.external_id")
    relation = serializers.ChoiceField(Relation.Kind.choices, source="kind")
    role = serializers.ChoiceField(
        Role.choices, source="member.role", help_text="The person's. With `none` they cannot open the paper."
    )

    class Meta:
        model = Relation
        fields = ["id", "paper_id", "reviewer_id", "relation", "role"]


class RelationQuery(Input):
    q = optional_text("A paper's id or words in its title, or a person's id, name or email.")
    relation = optional_choice(Relation.Kind.choices)


class NewRelation(Input):
    paper_id = serializers.CharField(max_length=255)
    reviewer_id = serializers.CharField(max_length=255, help_text="Or their email.")
    relation = serializers.ChoiceField(Relation.Kind.choices)


@operation(CHAIRS, RelationSerializer, takes=RelationQuery, paged=True)
def list_relations(viewer: Viewer, q: str, relation: str) -> QuerySet[Relation]:
    """List authors, conflicts and assignments"""
    audit.record_identities_seen(viewer, "Opened the list of conflicts and assignments")
    return people.search_relations(viewer, q, relation)


@operation(CHAIRS, RelationSerializer, takes=NewRelation, status=201)
def add_relation(viewer: Viewer, paper_id: str, reviewer_id: str, relation: str) -> Relation:
    """Relate a person to a paper

    A conflict of your own hides the paper from you, so only another chair can remove it.
    """
    return people.add_relation(viewer, paper_id, reviewer_id, Relation.Kind(relation))


@operation(CHAIRS)
def remove_relation(viewer: Viewer, pk: int) -> None:
    """Remove a relation"""
    people.remove_relation(viewer, get_object_or_404(people.visible_relations(viewer), pk=pk))
