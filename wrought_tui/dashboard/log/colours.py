"""A log's colours are mapped to the theme's, and kept readable on its background."""

from functools import lru_cache

from rich.color import Color as RichColor
from rich.style import Style
from textual.color import BLACK, WHITE, Color
from textual.theme import Theme

from wrought_tui.dashboard.log.ansi import BLUE, YELLOW, AnsiColour, AnsiStyle

READABLE = 4.5  # WCAG AA


def measure_contrast(one: Color, other: Color) -> float:
    """Return the WCAG contrast ratio, from 1 to 21."""
    darker, lighter = sorted((_measure_luminance(one), _measure_luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _measure_luminance(colour: Color) -> float:
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
        for value in colour.normalized
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _make_readable(colour: Color, background: Color) -> Color:
    """Move the colour toward black or white until it is readable."""
    extreme = max(BLACK, WHITE, key=lambda candidate: measure_contrast(candidate, background))
    shades = (colour.blend(extreme, step / 10) for step in range(10))
    return next((s for s in shades if measure_contrast(s, background) >= READABLE), extreme)


class LogColours:
    def __init__(self, theme: Theme, background: Color, foreground: Color, *, coloured: bool):
        self._background, self._foreground, self._coloured = background, foreground, coloured
        grey = foreground.blend(background, 0.35)
        # Red and green become the theme's own, so the colour-blind theme holds inside logs too.
        hues = (theme.error, theme.success, theme.warning, theme.primary, theme.accent)
        self._theme_colours = [
            grey,
            *(Color.parse(hue or theme.primary) for hue in (*hues, theme.secondary)),
            foreground,
        ]
        self.get_style = lru_cache(2000)(self._build_style)
        self.match = Style(reverse=True)
        if coloured:
            self.match = self.get_style(AnsiStyle(background=YELLOW)) + Style(reverse=False)

    def _build_style(self, ansi: AnsiStyle, *, marked: bool = False) -> Style:
        """`marked` highlights the line that a jump landed on."""
        foreground, background = self._foreground, self._background
        effects = set(ansi.effects) - {"dim"}
        if not self._coloured:
            effects |= {"underline"} if marked else set()
            effects |= {"bold", "reverse"} if ansi.is_stressed else set()
        else:
            if marked:
                background = background.blend(self._theme_colours[BLUE], 0.25)
            elif ansi.tint is not None:
                background = background.blend(self._resolve(ansi.tint), 0.12)
            if ansi.is_stressed:
                background = self._background.blend(self._resolve(ansi.tint), 0.34)
            if has_badge := ansi.background not in (None, 0):
                foreground, background = self._background, self._resolve(ansi.background)
            # On a coloured badge, black and white only mean "whatever can be read".
            is_neutral = has_badge and ansi.foreground in (0, 7, 15)
            if ansi.foreground is not None and not is_neutral:
                foreground = self._resolve(ansi.foreground)
        if "dim" in ansi.effects:
            foreground = foreground.blend(background, 0.35)
        readable = _make_readable(foreground, background)
        colours = Style.from_color(readable.rich_color, background.rich_color)
        return colours + Style.parse(" ".join(sorted(effects)) or "none")

    def _resolve(self, colour: AnsiColour) -> Color:
        if isinstance(colour, tuple):
            return Color(*colour)
        if colour is not None and colour >= 16:
            return Color(*RichColor.from_ansi(colour).get_truecolor())
        return self._theme_colours[(colour or 0) % 8]
