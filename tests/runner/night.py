"""A project with a list of tasks, and an agent that follows one shell script for each turn."""

import json
from pathlib import Path

import psutil
import tomlkit

from tests.support import Project, wait_for

AGENT = """\
[ "$WROUGHT_ROLE" = fix ] || WROUGHT_TASK=$WROUGHT_TASK.tests
[ -d {outside}/scripts/$WROUGHT_TASK ] || exit 0
turns={outside}/turns/$WROUGHT_TASK
mkdir -p "$turns"
n=$(($(ls "$turns" | wc -l) + 1))
cat > "$turns/$n"
OUT={outside}
script={outside}/scripts/$WROUGHT_TASK/$n
[ -e "$script" ] || script={outside}/scripts/$WROUGHT_TASK/last
. "$script"
"""
DAEMON = "python -Sc 'import os, time; os.setsid(); time.sleep(600)'"  # macOS has no setsid.
HANG = f"echo $$ > $OUT/agent.pid; {DAEMON} & echo $! > $OUT/child.pid; sleep 600"


def check(name):
    return f"grep -q good {name}.py || {{ echo 'error: {name} is wrong'; exit 1; }}"


def fix(name):
    return f"echo 'value = \"good\"' > {name}.py; echo Mended {name}."


class Night(Project):
    def __init__(self, root):
        super().__init__(root)
        self.outside = self.root.parent
        self.defaults, self.entries = {}, {}
        self.confined = False  # Most tests' scripts leave their marks outside the worktree.
        self.git("config", "user.name", "Operator")
        self.git("config", "user.email", "operator@example.invalid")
        self.agent = self.write("../agent.sh", AGENT.format(outside=self.outside))
        self.write("README", "A shop.\n")
        self.commit()

    def add(self, name, *scripts, **keys):
        """The agent repeats the last script. With none, it fixes the task at once."""
        self.write(f"{name}.py", 'value = "bad"\n')
        self.commit()
        self.script(name, *(scripts or [fix(name)]))
        self.entries[name] = {"verifier": check(name), **keys}

    def script(self, name, *scripts):
        for number, script in [*enumerate(scripts, 1), ("last", scripts[-1])]:
            self.write(f"../scripts/{name}/{number}", script + "\n")

    def arguments(self, *flags):
        path = self.write("../night.toml", tomlkit.dumps(self.defaults | {"tasks": self.entries}))
        agent = () if {"--client", "--acp"} & {*flags} else ("--agent", f"sh {self.agent}")
        return ["run", path, *agent, *([] if self.confined else ["--unconfined"]), *flags]

    def run(self, *flags, code=0, env=None):
        return self.cli(*self.arguments(*flags), code=code, env=env)

    def spawn_run(self, *flags):
        return self.spawn_cli(*self.arguments(*flags))

    def tasks(self):
        return {task["name"]: task for task in json.loads(self.cli("status", "--json"))["tasks"]}

    def task(self, name):
        return self.tasks()[name]

    def rested(self, name, status):
        """Waits until the task's worker has ended, with the loop at this status."""

        def look():
            task = self.task(name)
            is_there = task["state"] == "resting" and task["loop"]["status"] == status
            return is_there and not self.workers() and task

        return wait_for(look, f"{name} to rest as {status}")

    def worktree(self, name):
        return Project(Path(self.task(name)["worktree"]), git=False)

    def prompts(self, name):
        paths = (self.outside / "turns" / name).glob("*")
        return [path.read_text() for path in sorted(paths, key=lambda path: int(path.name))]

    def workers(self):
        """The workers and supervisors of this test, which has a home of its own."""
        return [
            process
            for process in psutil.process_iter(["cmdline"])
            if any(
                word.startswith(f"{Path.home()}/.local") for word in process.info["cmdline"] or ()
            )
            and "wrought_tui.runner.worker" in process.info["cmdline"]
        ]
