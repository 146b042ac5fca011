"""The ids that people give on an open link. Anyone can type one, so one person must not become two."""

import re
import unicodedata

from crowd.models import Assignment
from jobs.errors import UserError
from venues.models import Venue

PLAIN = re.compile(r"\w[\w.@+-]{0,63}")
# What is left in an address that was shared before a panel or a mail merge filled it in.
UNFILLED = re.compile(
    r"[\[{<$%«].{0,200}"
    r"|(?:your|my|participant|student|worker|prolific)?[ _-]?p?id|participant|null|undefined",
    re.IGNORECASE,
)


def given_id(typed: str) -> str:
    """Empty for a placeholder, which would make everyone who got that address one person."""
    typed = unicodedata.normalize("NFKC", typed[:200]).strip()
    return "" if UNFILLED.fullmatch(typed) else typed


def require_plain(participant: str) -> None:
    if not PLAIN.fullmatch(participant):
        raise UserError(
            "Enter your own participant id. It has up to 64 letters, digits, dots, dashes and @ signs."
        )


def known_spelling(venue: Venue, participant: str) -> str:
    """The id as it was first typed in this venue, whatever its case is now."""
    known = Assignment.objects.filter(batch__venue=venue, link__isnull=False).order_by("pk")
    # SQLite folds the case of ASCII letters alone.
    near = known.filter(worker__iexact=participant) if participant.isascii() else known
    spellings = near.values_list("worker", flat=True)
    return next((each for each in spellings if each.casefold() == participant.casefold()), participant)
