from desk.models.meeting import AgendaItem, BulkDecision, BulkDecisionItem
from desk.models.recommendations import Recommendation

__all__ = ["AgendaItem", "BulkDecision", "BulkDecisionItem", "Recommendation"]
