"""What operations' inputs are made of."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from rest_framework import serializers

LARGEST_ID = 2**63 - 1


class Input(serializers.Serializer):
    """Refuses a name that it does not know: a misspelt `budget` must not pass in silence."""

    def to_internal_value(self, data: Any) -> Any:
        unknown = [name for name in data if name not in self.fields] if isinstance(data, Mapping) else []
        if unknown:
            known = f"There is no such field. Known: {', '.join(self.fields) or 'none'}."
            raise serializers.ValidationError({name[:100]: [known] for name in unknown[:20]})
        return super().to_internal_value(data)


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if not math.isfinite(number):
            self.fail("invalid")
        return number


class Mapped(serializers.DictField):
    """An object whose keys are users' text, and so need the checks that text gets."""

    def to_internal_value(self, data: Any) -> Any:
        entries = super().to_internal_value(data)
        for key in entries:
            serializers.CharField(max_length=255, trim_whitespace=False).run_validation(key)
        return entries


def money(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(max_digits=12, decimal_places=2, min_value=Decimal(0), **options)


def row_id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)


def optional_text(about: str = "", max_length: int = 255) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, max_length=max_length, help_text=about)


def optional_choice(choices: Any, about: str = "") -> serializers.ChoiceField:
    return serializers.ChoiceField(choices, default="", allow_blank=True, help_text=about)


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=255), **options)
