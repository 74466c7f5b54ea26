from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wrought_tui.demo import shop
from wrought_tui.demo.scenarios import CANDIDATE
from wrought_tui.demo.scratch import enter_scratch_shop, run_module

BANNER = "DEMO · The agent and the Redline model are scripted. The rest is real."
CLOSING = "That was one loop. For a night of six tasks: wrought-tui demo night"


@contextmanager
def stage_demo(preset: str, *, pace: float = 1.0) -> Iterator[Path]:
    """Yield a project in which the scripted agent is at work. `pace` scales its pauses."""
    with (
        enter_scratch_shop(shop.render_code(pace) | shop.DOCUMENTS, CANDIDATE, pace) as root,
        run_module(root, "wrought_tui.demo.agent", preset, str(pace)),
    ):
        yield root
