"""The kinds of loop. A new one is a module here, and its name in `_MODULES`."""

from importlib import import_module

from wrought_tui.loop.presets.base import Preset

__all__ = ["PRESETS", "Preset", "preset_named"]

_MODULES = ("rca_fix", "implement", "debug", "test_fix", "investigate")

_ALL: list[Preset] = [import_module(f"{__name__}.{module}").PRESET for module in _MODULES]
PRESETS = {preset.name: preset for preset in _ALL}


def preset_named(name: str) -> Preset:
    """Models write wrought's state files, so an unknown name means the usual fix loop."""
    return PRESETS.get(name.removeprefix("wrought-"), _ALL[0])
