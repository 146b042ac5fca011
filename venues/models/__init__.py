import pkgutil
from importlib import import_module

from venues.models.accounts import Account, RateCounter, SignInLink
from venues.models.people import AuditEntry, Member, Role
from venues.models.submissions import Paper, Relation, Review, Text
from venues.models.venue import Venue

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = [
    "Account",
    "AuditEntry",
    "Member",
    "Paper",
    "RateCounter",
    "Relation",
    "Review",
    "Role",
    "SignInLink",
    "Text",
    "Venue",
]
