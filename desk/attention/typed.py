"""What people type into the work list's forms."""

from datetime import date

from jobs.errors import UserError


def typed_text(text: str, what: str, longest: int) -> str:
    """As it is stored. `what` names it in the refusal, as in "a note"."""
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not 0 < len(text) <= longest:
        raise UserError(f"Write {what} of up to {longest:,} characters.")
    return text


def typed_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text.strip()) if text.strip() else None
    except ValueError:
        raise UserError("Give the due date as year, month and day, such as 2030-01-31.") from None
