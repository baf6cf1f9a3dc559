"""An audit's figures as people read them."""

from django import template

register = template.Library()


@register.filter
def about(number: float) -> str:
    """With a decimal only where it is small and has one, as a rate may."""
    return f"{number:,.0f}" if number >= 10 else f"{round(number, 2 if number < 1 else 1):g}"


@register.filter
def clock(ms: int) -> str:
    minutes, seconds = divmod(ms // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
