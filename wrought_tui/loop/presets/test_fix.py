from wrought_tui.loop.presets.base import Preset

PRESET = Preset(
    name="test-fix",
    task="Make the verifier pass by fixing the cause of its failures. {subject}",
    success="the failing tests were fixed and verified after {iterations}",
)
