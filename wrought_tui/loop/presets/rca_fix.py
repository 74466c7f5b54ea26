from wrought_tui.loop.presets.base import Preset

PRESET = Preset(
    name="rca-fix",
    wrought_name="wrought-rca-fix",
    subject="RCA report",
    documents="docs/RCAs",
    task=(
        "Read the whole RCA report at {subject}, then apply the fix that it describes. "
        "Make no redesign and add no new features."
    ),
    success="the RCA fix was applied and verified after {iterations}",
)
