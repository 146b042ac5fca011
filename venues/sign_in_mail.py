"""Mail whose point is its sign-in link: one that someone asked for, or a chair's invitation."""

from datetime import timedelta

from django.urls import reverse

from jobs.models import Job
from jobs.progress import Progress
from jobs.queue import Lane
from jobs.registry import Outcome, handles
from jobs.runner import start_job
from venues.models import Account, Mail, Member, Role
from venues.outbox import SignIn, queue_mail, queue_to_address
from venues.ratelimit import within_limit

REQUESTED_LINK_LIFE = timedelta(hours=1)
LINKS_AN_HOUR = 5
TEMPLATE = "venues/link_mail.txt"
REQUESTED, INVITATION = "Sign-in link", "Invitation"  # their purposes in the outbox
QUEUED = "The message is in the outbox."


def request_link(email: str, next_url: str = "") -> None:
    """Mail a link if the address is known. A job looks it up, so that timing gives nothing away."""
    if within_limit("link for email", email, LINKS_AN_HOUR, timedelta(hours=1)):
        start_job("sign-in-mail", "Send a sign-in link", {"email": email, "next_url": next_url})


def invite(member: Member) -> Job:
    params = {"email": member.email, "next_url": reverse("desk:home", args=[member.venue.slug])}
    invitation = {"venue": member.venue.name, "role": member.get_role_display().lower()}
    return start_job("sign-in-mail", "Send an invitation", params | invitation, venue_id=member.venue_id)


@handles("sign-in-mail", Lane.QUICK)
def _queue_link(job: Job, progress: Progress) -> Outcome:
    email, next_url = job.params["email"], job.params["next_url"]
    members = Member.objects.filter(email=email).exclude(role=Role.NONE)
    links = Mail.objects.filter(venue=job.venue_id, address=email, purpose__in=(REQUESTED, INVITATION))
    if job.attempts > 1 and links.filter(queued_at__gte=job.created_at).exists():
        return Outcome(QUEUED)
    if job.venue_id is None:
        if not members.exists() and not Account.objects.filter(email=email, creates_venues=True).exists():
            return Outcome()
        link = SignIn(next_url, REQUESTED_LINK_LIFE)
        queue_to_address(email, "Your Peerlens sign-in link", TEMPLATE, {}, purpose=REQUESTED, sign_in=link)
    elif member := members.filter(venue=job.venue_id).first():
        subject, link = f"Join {job.params['venue']} on Peerlens", SignIn(next_url)
        queue_mail(member, subject, TEMPLATE, job.params, purpose=INVITATION, topic="join", sign_in=link)
    else:
        return Outcome("Nothing was sent: this person's address or role has changed since.")
    return Outcome(QUEUED)
