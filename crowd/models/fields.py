import secrets
from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


def unguessable() -> str:
    return secrets.token_hex(16)


def completion_code() -> str:
    return secrets.token_hex(4).upper()


def between(lowest: float, highest: float) -> list[Any]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


def money(**options: Any) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(max_digits=12, decimal_places=2, default=Decimal(0), **options)
