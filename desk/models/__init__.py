from desk.models.digests import DigestSettings, LastDigest
from desk.models.meeting import AgendaItem, BulkDecision, BulkDecisionItem
from desk.models.notes import Excellence, Note
from desk.models.own_reviews import AdviceMail, AdviceSettings, Dispute, Reply
from desk.models.printing import PdfPiece
from desk.models.recommendations import Recommendation
from desk.models.records import CarriedRecord, Retention, ReviewerNote, Thanks, Verdict

__all__ = [
    "AdviceMail",
    "AdviceSettings",
    "AgendaItem",
    "BulkDecision",
    "BulkDecisionItem",
    "CarriedRecord",
    "DigestSettings",
    "Dispute",
    "Excellence",
    "LastDigest",
    "Note",
    "PdfPiece",
    "Recommendation",
    "Reply",
    "Retention",
    "ReviewerNote",
    "Thanks",
    "Verdict",
]
