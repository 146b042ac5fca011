from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from desk.mail import SHOWN_STATES, search_mail, visible_mail
from jobs.presence import lanes_without_a_worker
from jobs.queue import Lane
from venues import audit
from venues.access import Viewer
from venues.guards import for_chairs
from venues.mail import mail_warnings
from venues.models import Mail
from venues.outbox.queueing import try_again, withdraw
from venues.outbox.sending import RECORDS_KEPT
from venues.paging import page_of


@for_chairs
def outbox(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        _act(request, viewer)
        return redirect(request.get_full_path())
    state = request.GET.get("state", "") if request.GET.get("state") in SHOWN_STATES else ""
    page = page_of(request, search_mail(viewer, request.GET.get("q", "").strip(), state))
    if page:
        audit.record_identities_seen(viewer, "Opened the list of mail")
    counts = dict(visible_mail(viewer).order_by().values_list("state").annotate(Count("pk")))
    context = {
        "page": page,
        "state": state,
        "counts": [(each, counts.get(each, 0)) for each in SHOWN_STATES],
        "any_unsent": Mail.State.FAILED in counts or Mail.State.WAITING in counts,
        "no_worker": Mail.State.WAITING in counts and Lane.QUICK in lanes_without_a_worker(),
        "warnings": mail_warnings(),
        "days_kept": RECORDS_KEPT.days,
    }
    return render(request, "desk/mail.html", context)


def _act(request: HttpRequest, viewer: Viewer) -> None:
    mail, which = visible_mail(viewer), request.POST.get("dismiss") or request.POST.get("retry", "")
    if which != "all":
        mail = mail.filter(pk=which[:18]) if which.isdecimal() else mail.none()
    if "dismiss" in request.POST:
        withdraw(mail.filter(state=Mail.State.FAILED))
        messages.success(request, "Dismissed. It will not be sent.")
    else:
        count = try_again(mail)
        messages.success(request, f"{count:,} message{pluralize(count)} will be tried again now.")
