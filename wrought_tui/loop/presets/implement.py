from wrought_tui.loop.presets.base import Preset

PRESET = Preset(
    name="implement",
    wrought_name="wrought-implement",
    subject="plan",
    documents="docs/plans",
    log_heading="Implementation summary",
    task=(
        "Read the whole plan at {subject}, then implement it as written. "
        "Make no redesign and add no features beyond the plan."
    ),
    success="the plan was implemented and verified after {iterations}",
)
