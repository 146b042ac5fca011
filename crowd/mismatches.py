"""The queue of things that a person must look at. crowd.decisions holds what they can do about them."""

from django.db.models import QuerySet

from crowd.models import Assignment, Batch, Mismatch, Payment


def about_batch(batch: Batch, kind: Mismatch.Kind, subject: str, detail: str) -> Mismatch:
    return batch.mismatches.get_or_create(kind=kind, subject=subject, defaults={"detail": detail})[0]


def about_work(assignment: Assignment, kind: Mismatch.Kind, detail: str = "", occasion: str = "") -> None:
    Mismatch.objects.get_or_create(
        batch_id=assignment.batch_id,
        kind=kind,
        subject=f"assignment {assignment.pk} {occasion}",
        defaults={"assignment": assignment, "detail": detail},
    )


def about_bonus(payment: Payment, kind: Mismatch.Kind, detail: str) -> None:
    Mismatch.objects.get_or_create(
        batch_id=payment.assignment.batch_id,
        kind=kind,
        subject=f"payment {payment.pk} {payment.sent_at}",
        defaults={"assignment": payment.assignment, "payment": payment, "detail": detail},
    )


def waiting(batch: Batch) -> QuerySet[Mismatch]:
    return batch.mismatches.filter(resolution="")


def close_for_work(assignment: Assignment, resolution: str) -> None:
    """Close what waited on a decision about the assignment's pay. Notes still wait to be read."""
    notes = (Mismatch.Kind.WRONG_CODE, Mismatch.Kind.DECIDED_ELSEWHERE)
    pending = assignment.mismatches.filter(resolution="", payment=None).exclude(kind__in=notes)
    pending.update(resolution=resolution)
