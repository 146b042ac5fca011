"""What erasing a person and importing files have in common: knowing them again, and taking out their name."""

import hashlib
import re
from collections.abc import Collection, Iterable

from venues.masking import index_names, mask
from venues.models import Erasure, Venue

ERASED = "[erased]"


def fingerprint(key: str) -> str:
    """Unkeyed, so that it still works in an archive that is restored elsewhere."""
    return hashlib.sha256(f"peerlens erasure {key.casefold()}".encode()).hexdigest()


def pseudonyms_of(venue: Venue, kind: str, keys: Iterable[str]) -> dict[str, str]:
    """The pseudonym for each of these emails and ids that belonged to someone who was erased."""
    erasures = Erasure.objects.filter(venue_id=venue.pk or 0, kind=kind)
    known = dict(erasures.values_list("fingerprint", "pseudonym"))
    return {key: known[mark] for key in keys if (mark := fingerprint(key)) in known} if known else {}


def mention_pattern(keys: Collection[str], names: Collection[str] = ()) -> re.Pattern[str]:
    """Finds these emails and ids, and these names in either order. A name of one word could be any word."""
    spellings = [rf"(?<![\w.+~-]){re.escape(key)}(?![\w@-]|\.\w)" for key in keys if key]
    for name in filter(None, names):
        words = name.replace(",", " ").split()
        if len(words) > 1:
            orders = words, words[-1:] + words[:-1], words[1:] + words[:1]
            spellings += [r"(?<!\w)" + r",?\s{1,3}".join(map(re.escape, each)) + r"(?!\w)" for each in orders]
        elif len(name) > 1 and name.isalpha() and name.upper() == name.lower():  # a script without spaces
            spellings.append(re.escape(name))
    return re.compile("|".join(sorted(set(spellings), key=len, reverse=True)) or r"(?!)", re.IGNORECASE)


def without_signature(body: str, keys: Collection[str], name: str) -> str:
    """A text that the person wrote. Masking hid their signature from graders only while they had a name."""
    body = mention_pattern(keys, [name]).sub(ERASED, body)
    masked = mask(body, index_names([name]), name)
    return masked if masked != mask(body, {}) else body
