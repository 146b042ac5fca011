from django import template

register = template.Library()


@register.filter
def chance(probability: float | None) -> str:
    """A percentage that never claims certainty, which no number of draws could show."""
    if probability is None or probability == "":
        return "–"
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


@register.filter
def signed(points: float) -> str:
    return f"{points:+z.1f}".replace("-", "−")
