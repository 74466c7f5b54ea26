import subprocess
import sys


def test_a_stop_does_not_load_the_task_machine():
    script = "import sys, wrought_tui.engine.events, wrought_tui.engine.grading.command"
    script += "; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in modules if name.startswith("wrought_tui.task")] == []
