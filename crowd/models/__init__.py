from crowd.models import outages, peers
from crowd.models.batches import Batch, Item
from crowd.models.money import Mismatch, Payment
from crowd.models.offers import Link, Listing
from crowd.models.work import Assignment, Task

__all__ = [
    "Assignment",
    "Batch",
    "Item",
    "Link",
    "Listing",
    "Mismatch",
    "Payment",
    "Task",
    "outages",
    "peers",
]
