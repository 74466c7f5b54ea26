from itertools import combinations, product
from math import dist

import pytest
from textual.app import App
from textual.color import BLACK, WHITE, Color, rgb_to_lab

from wrought_tui.dashboard.log.colours import measure_contrast
from wrought_tui.dashboard.themes import DEFAULT_THEME, load_themes
from wrought_tui.system.paths import config_folder, shipped_folder

SHIPPED = sorted(path.stem for path in shipped_folder("themes").glob("*.toml"))
DARK = (shipped_folder("themes") / "dark.toml").read_text()
TEXTS = ("primary", "secondary", "accent", "success", "warning", "error", "muted")
GROUNDS = ("background", "surface", "panel", "block-cursor-background")
# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
PROTANOPIA = ((0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052))
DEUTERANOPIA = ((0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969))


def add_theme(name, text, encoding="utf-8"):
    path = config_folder() / "themes" / f"{name}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def seen_with(deficiency, colour):
    linear = [channel**2.2 for channel in Color.parse(colour).normalized]
    mixed = (sum(a * b for a, b in zip(row, linear, strict=True)) for row in deficiency)
    return rgb_to_lab(Color(*(round(255 * min(1, max(0, c)) ** (1 / 2.2)) for c in mixed)))


def test_the_shipped_themes_load():
    themes, problems = load_themes()
    assert problems == []
    assert {DEFAULT_THEME, "light", "high-contrast", "colour-blind"} <= set(themes)
    assert themes["dark"].dark
    assert not themes["light"].dark


def test_contrast_is_the_wcag_ratio():
    assert measure_contrast(BLACK, WHITE) == pytest.approx(21)
    assert measure_contrast(Color.parse("#767676"), WHITE) == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize("name", SHIPPED)
async def test_every_text_colour_is_legible_on_every_ground(name):
    app = App()
    async with app.run_test():
        app.register_theme(load_themes()[0][name])
        app.theme = name
        colours = app.get_css_variables()
    least = 7 if name == "high-contrast" else 4.5
    for text, ground in product(("text", *(f"text-{text}" for text in TEXTS)), GROUNDS):
        ratio = measure_contrast(Color.parse(colours[text]), Color.parse(colours[ground]))
        assert ratio >= least, f"{text} on {ground}"


@pytest.mark.parametrize("deficiency", [PROTANOPIA, DEUTERANOPIA])
def test_verdicts_stay_apart_for_the_colour_blind(deficiency):
    theme = load_themes()[0]["colour-blind"]
    for one, other in combinations((theme.success, theme.warning, theme.error), 2):
        assert dist(seen_with(deficiency, one), seen_with(deficiency, other)) > 20


@pytest.mark.parametrize(
    ("name", "encoding"), [("mine", "utf-8"), ("dark", "utf-8-sig"), ("80s", "utf-8")]
)
async def test_one_file_adds_or_replaces_a_theme(name, encoding):
    add_theme(name, DARK.replace("#82b1f5", "#0AF").replace("\n", "\r\n"), encoding)
    themes, problems = load_themes()
    assert (themes[name].primary, problems) == ("#00AAFF", [])
    app = App()
    async with app.run_test():
        app.register_theme(themes[name])
        app.theme = name


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (DARK.replace('"#82b1f5"', '"bluish"'), "`primary`"),
        (DARK.replace('"#82b1f5"', "5"), "`primary`"),
        (DARK.replace("accent =", "acent ="), "`acent`"),
        (DARK.replace("accent =", "# accent ="), "`accent`"),
        (DARK.replace('"#14171d"', "#14171d"), "line 2"),
        ("", "`background`"),
    ],
    ids=["colour", "type", "misspelt", "missing", "syntax", "empty"],
)
def test_a_broken_theme_is_named_and_the_shipped_one_stays(text, named):
    path = add_theme("dark", text)
    themes, [problem] = load_themes()
    assert str(path) in problem
    assert named in problem
    assert sorted(themes) == SHIPPED


def test_a_name_that_cannot_be_used_is_explained_and_hidden_files_are_ignored():
    add_theme("dark copy", DARK)
    add_theme("._dark", "\0")
    [problem] = load_themes()[1]
    assert "dark copy.toml" in problem
    assert "Rename" in problem
