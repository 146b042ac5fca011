from desk.models.digests import DigestSettings, LastDigest
from desk.models.meeting import AgendaItem, BulkDecision, BulkDecisionItem
from desk.models.notes import Excellence, Note
from desk.models.printing import PdfPiece
from desk.models.recommendations import Recommendation

__all__ = [
    "AgendaItem",
    "BulkDecision",
    "BulkDecisionItem",
    "DigestSettings",
    "Excellence",
    "LastDigest",
    "Note",
    "PdfPiece",
    "Recommendation",
]
