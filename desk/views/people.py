from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from desk.forms import PersonForm, RelationForm
from desk.mail import delayed_or_failed
from venues import audit, people, sign_in_mail
from venues.access import Viewer
from venues.forms import errors_shown_on
from venues.guards import for_chairs
from venues.mail import mail_warnings
from venues.models import Member, Relation, Role
from venues.paging import page_of


@for_chairs
def people_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = PersonForm(request.POST or None, initial={"invite": True})
    to_confirm = None
    if form.is_valid():
        with errors_shown_on(form):
            data = form.cleaned_data
            # A confirmation holds only for the address and the role that it was asked about.
            invite, asked = data.pop("invite"), f"{data['role']} {data['email']}"
            try:
                member = people.add_person(viewer, **data, change_role=request.POST.get("confirmed") == asked)
            except people.HasAnotherRole:
                to_confirm = {"value": asked, "role": data["role"].label}
                raise
            return _saved(request, viewer, member, invite)
    members = people.search_members(viewer, request.GET.get("q", "").strip(), request.GET.get("role", ""))
    audit.record_identities_seen(viewer, "Opened the list of people")
    context = {
        "form": form,
        "to_confirm": to_confirm,
        "page": page_of(request, members),
        "roles": Role.choices,
        "troubled_mail": delayed_or_failed(viewer).count(),
    }
    return render(request, "desk/people.html", context)


@for_chairs
def person(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    member = get_object_or_404(people.search_members(viewer), pk=pk)
    form = PersonForm(
        request.POST or None, initial={"email": member.email, "name": member.name, "role": member.role}
    )
    form.fields["email"].required = False
    if form.is_valid():
        with errors_shown_on(form):
            invite = form.cleaned_data.pop("invite")
            return _saved(request, viewer, people.change_person(viewer, member, **form.cleaned_data), invite)
    audit.record_identities_seen(viewer, "Opened the list of people")
    return render(request, "desk/person.html", {"form": form, "member": member})


@for_chairs
def relations(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = RelationForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            data = form.cleaned_data
            relation = people.add_relation(viewer, data["paper"], data["person"], data["kind"])
            if obstacle := people.cannot_work_on(relation):
                messages.warning(request, f"Added, but {obstacle}")
            else:
                messages.success(request, "Added.")
            return redirect(request.get_full_path())
    rows = people.search_relations(viewer, request.GET.get("q", "").strip(), request.GET.get("kind", ""))
    audit.record_identities_seen(viewer, "Opened the list of conflicts and assignments")
    context = {"form": form, "page": page_of(request, rows), "kinds": Relation.Kind.choices}
    return render(request, "desk/relations.html", context)


@for_chairs
@require_POST
def remove_relation(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    people.remove_relation(viewer, get_object_or_404(people.visible_relations(viewer), pk=pk))
    messages.success(request, "Removed.")
    return redirect("desk:relations", viewer.venue.slug)


def _saved(request: HttpRequest, viewer: Viewer, member: Member, invite: bool) -> HttpResponse:
    if invite and member.email and member.role != Role.NONE:
        sign_in_mail.invite(member)
        messages.success(
            request, f"Saved. An invitation to {member.email} is on its way; the Mail page tracks it."
        )
        for warning in mail_warnings():
            messages.warning(request, warning)
    else:
        messages.success(request, "Saved. No invitation was sent.")
    return redirect("desk:people", viewer.venue.slug)
