"""The stated limits of an import. Readers refuse what lies past them."""

from jobs.errors import UserError

MAX_BYTES = 10**9
MAX_REVIEWS = 500_000
MAX_FIELD = 200_000
MAX_ID = 200
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_ZIP_MEMBERS = 1_000
MAX_JSON_LISTS = 50


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{name}: more than 1 GB unpacked, which is the limit of one import.")


def field_too_long(where: str) -> UserError:
    return UserError(f"{where}: a field is longer than the limit of {MAX_FIELD:,} characters.")
