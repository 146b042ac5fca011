from desk.models.meeting import AgendaItem, BulkDecision, BulkDecisionItem
from desk.models.printing import PdfPiece
from desk.models.recommendations import Recommendation

__all__ = ["AgendaItem", "BulkDecision", "BulkDecisionItem", "PdfPiece", "Recommendation"]
