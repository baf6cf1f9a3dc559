"""Numbers as people read them."""

from django import template

from ml.estimates.estimate import Estimate

register = template.Library()


@register.filter
def duration(ms: int) -> str:
    minutes, seconds = divmod(round(ms / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours:,} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{ms / 1000:.1f} s" if 0 < ms < 10_000 else f"{seconds} s"


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.0%}" if isinstance(share, int | float) else "–"


@register.filter
def estimated(estimate: Estimate | None) -> str:
    """Of a share. A sample never shows that all are right."""
    return percent(min(estimate.value, 0.99) if estimate else None)


@register.filter
def interval(estimate: Estimate | None) -> str:
    return f"{100 * min(estimate.low, 0.99):.0f}–{estimate.high:.0%}" if estimate else ""


@register.filter
def rating(value: float) -> str:
    return f"{value:.12g}".replace("-", "−")


@register.filter
def coefficient(value: float | None) -> str:
    """A correlation."""
    return f"{value:z.2f}".replace("-", "−") if isinstance(value, int | float) else "–"


@register.filter
def coefficients(estimate: Estimate | None) -> str:
    """The interval of a correlation. A dash would read as a sign."""
    return f"{coefficient(estimate.low)} to {coefficient(estimate.high)}" if estimate else ""


@register.filter
def count(n: int, noun: str = "") -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}" if noun else f"{n:,}"


@register.filter
def done(share: float) -> str:
    """A share of work, which is 0% only before it starts and 100% only when it is over."""
    return "<1%" if 0 < share < 0.01 else f"{int(share * 100 + 1e-9)}%"


@register.filter
def reversed_order(key: str) -> str:
    return f"-{key}"
