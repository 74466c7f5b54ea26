"""A log's colours, restated in the theme's and kept readable on its background."""

from rich.color import Color as RichColor
from rich.style import Style
from textual.color import BLACK, WHITE, Color
from textual.theme import Theme

from wrought_tui.dashboard.log.pen import Ink, Pen

READABLE = 4.5  # WCAG AA


def contrast(one: Color, other: Color) -> float:
    """The WCAG ratio, from 1 to 21."""
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Color) -> float:
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
        for value in colour.normalized
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _readable(colour: Color, background: Color) -> Color:
    """`colour`, moved toward black or white no further than it takes."""
    extreme = max(BLACK, WHITE, key=lambda candidate: contrast(candidate, background))
    shades = (colour.blend(extreme, step / 10) for step in range(10))
    return next((shade for shade in shades if contrast(shade, background) >= READABLE), extreme)


class Palette:
    def __init__(self, theme: Theme, background: Color, foreground: Color, *, coloured: bool):
        self._coloured = coloured
        self._background = background
        self._foreground = foreground
        grey = foreground.blend(background, 0.35)
        # Red and green become the theme's own, so the colour-blind theme holds inside logs too.
        hues = (theme.error, theme.success, theme.warning, theme.primary, theme.accent)
        self._inks = [
            grey,
            *(Color.parse(hue or theme.primary) for hue in (*hues, theme.secondary)),
            foreground,
        ]
        self._styles: dict[tuple[Pen, bool], Style] = {}
        self.hit = Style(reverse=True)
        if coloured:
            self.hit = self.style(Pen(background=3)) + Style(reverse=False)

    def style(self, pen: Pen, *, marked: bool = False) -> Style:
        """`marked` is for the line that a jump landed on."""
        if (pen, marked) not in self._styles:
            if len(self._styles) > 2000:
                self._styles.clear()
            self._styles[pen, marked] = self._build(pen, marked)
        return self._styles[pen, marked]

    def _build(self, pen: Pen, marked: bool) -> Style:
        foreground, background = self._foreground, self._background
        effects = set(pen.effects) - {"dim"}
        if not self._coloured:
            effects |= {"underline"} if marked else set()
        else:
            if marked:
                background = background.blend(self._inks[4], 0.2)
            if pen.background not in (None, 0):
                foreground, background = self._background, self._colour(pen.background)
            # On a coloured badge, black and white only mean "whatever can be read".
            if pen.foreground is not None and (
                pen.background in (None, 0) or pen.foreground not in (0, 7, 15)
            ):
                foreground = self._colour(pen.foreground)
        if "dim" in pen.effects:
            foreground = foreground.blend(background, 0.35)
        colours = Style.from_color(
            _readable(foreground, background).rich_color, background.rich_color
        )
        return colours + Style.parse(" ".join(sorted(effects)) or "none")

    def _colour(self, ink: Ink) -> Color:
        if isinstance(ink, tuple):
            return Color(*ink)
        if ink is not None and ink >= 16:
            return Color(*RichColor.from_ansi(ink).get_truecolor())
        return self._inks[(ink or 0) % 8]
