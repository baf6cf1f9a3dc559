"""Moments, short lengths and means, as people read them."""

from django import template

from annotation.templatetags.figures import duration, rating

register = template.Library()


@register.filter
def clock(ms: int) -> str:
    minutes, seconds = divmod(ms // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


@register.filter
def lasting(ms: int | None) -> str:
    """Finer than `duration` where it is short, and it may be negative."""
    if ms is None:
        return "–"
    return f"{ms / 1000:z.{2 if abs(ms) < 10_000 else 1}f} s".replace("-", "−") if ms < 60_000 else duration(ms)


@register.filter
def rounded(value: float) -> str:
    """A rating that may be a mean."""
    return rating(round(value, 2) + 0.0)
