from wrought_tui.loop.presets.base import Preset

PRESET = Preset(
    name="debug",
    subject="symptom",
    budget=3,
    has_redline=False,
    asks_regression=True,
    generalizes=True,
    pass_heading="Debug Pass",
    task=(
        "Debug this symptom: {subject}\n"
        "Each pass is Investigate, Fix, Verify, Regression. You investigate and make the "
        "smallest fix that follows from what you found; the other two run when you stop. "
        'End each pass with a line "Hypothesis: ..." that names the cause you acted on.'
    ),
    success="the bug was fixed and verified after {iterations}",
)
