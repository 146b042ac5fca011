from venues.models.accounts import Account, RateCounter, SignInLink
from venues.models.discussion import Abstract, Post
from venues.models.edits import Edit
from venues.models.erasures import Erasure
from venues.models.history import HistoryEntry, LastLook
from venues.models.mail import Mail, MailAttachment
from venues.models.people import AuditEntry, Member, Role
from venues.models.submissions import Paper, Relation, Review, Text
from venues.models.uploads import Upload, UploadPiece
from venues.models.venue import Part, Venue

__all__ = [
    "Abstract",
    "Account",
    "AuditEntry",
    "Edit",
    "Erasure",
    "HistoryEntry",
    "LastLook",
    "Mail",
    "MailAttachment",
    "Member",
    "Paper",
    "Part",
    "Post",
    "RateCounter",
    "Relation",
    "Review",
    "Role",
    "SignInLink",
    "Text",
    "Upload",
    "UploadPiece",
    "Venue",
]
