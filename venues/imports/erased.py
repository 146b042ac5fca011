"""An import does not bring back someone who was erased: their records go to their anonymous member."""

from collections.abc import Mapping

from django.db.models import Q

from venues.erasures import pseudonyms_of, without_signature
from venues.identities import is_profile_id
from venues.models import Erasure, Member, Text, Venue
from venues.parsers.bundle import Bundle


def erased_people(
    venue: Venue, bundle: Bundle, by_id: Mapping[str, Member], by_email: Mapping[str, Member]
) -> dict[str, Member]:
    """By key in the files. Someone whom a chair has since added again by hand is back on purpose."""
    keys = [(key, key) for key in bundle.people] + list(bundle.person_aliases.items())
    keys += [(record.email, key) for key, record in bundle.people.items() if record.email]
    pseudonyms = pseudonyms_of(venue, Erasure.Kind.MEMBER, (known_as for known_as, _ in keys))
    return {
        key: by_id[pseudonyms[known_as]]
        for known_as, key in keys
        if pseudonyms.get(known_as) in by_id
        and key in bundle.people
        and key not in by_id
        and bundle.people[key].email not in by_email
    }


def hide_metareviewers(bundle: Bundle, erased: Mapping[str, Member]) -> dict[str, str]:
    """Papers remember who wrote their metareviews. Returns the pseudonyms by key and by email."""
    pseudonyms = {
        known_as: member.external_id
        for key, member in erased.items()
        for known_as in filter(None, (key, bundle.people[key].email))
    }
    if pseudonyms:
        said = bundle.metareviews.items()
        bundle.metareviews = {(paper, pseudonyms.get(who, who)): is_meta for (paper, who), is_meta in said}
    return pseudonyms


def remove_signatures(bundle: Bundle, erased: Mapping[str, Member]) -> None:
    """From their new and edited reviews, once those are stored. A text keeps the digest of its original."""
    for key, member in erased.items():
        record, reviews = bundle.people[key], member.reviews.all()
        keys = [record.email, key] if is_profile_id(key) else [record.email]
        for text in Text.objects.filter(
            Q(pk__in=reviews.values("text")) | Q(pk__in=reviews.values("remarks"))
        ):
            if (body := without_signature(text.body, keys, record.name)) != text.body:
                Text.objects.filter(pk=text.pk).update(body=body)
