"""Keeping models' files with a venue, in the database that every machine shares."""

import hashlib

from inference.models.assessment import ModelFile
from jobs.errors import UserError
from venues.models import Venue

MAX_BYTES = 100 * 2**20


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"This file is over {MAX_BYTES // 2**20} MB, so it is not a saved model.")


def keep_model_file(venue: Venue, name: str, data: bytes, *, trained_here: bool = False) -> ModelFile:
    same = {"venue": venue, "trained_here": trained_here, "digest": hashlib.sha256(data).hexdigest()}
    return ModelFile.objects.filter(**same).first() or ModelFile.objects.create(
        name=name[:255], data=data, **same
    )
