"""What stands for the same person at every venue. Any other id means something at its own venue alone."""

from venues.models import Member


def is_profile_id(key: str) -> bool:
    """As OpenReview gives them, such as ~Ada_Lovelace1."""
    return len(key) > 2 and key.startswith("~") and key[-1].isdecimal()


def profile_id_of(member: Member) -> str:
    return member.external_id if is_profile_id(member.external_id) else ""


def identities_of(member: Member) -> list[str]:
    return list(filter(None, [member.email, profile_id_of(member)]))
