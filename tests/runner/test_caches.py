"""No result comes from a cache, or from another tree's build."""

import pytest

from tests.runner.night import check
from wrought_tui.loop.commands import force_rerun


def test_a_repeat_bypasses_caches_wherever_the_module_lies(night):
    runs = night.outside / "runs"
    night.write("api/gradlew", f'#!/bin/sh\necho "$GOFLAGS|$TURBO_FORCE|$*" >> {runs}\n').chmod(
        0o755
    )
    night.add("vat", verifier=f"api/gradlew test; {check('vat')}", repeat=2)
    night.run(env={"GOFLAGS": "-short"})
    assert runs.read_text().splitlines().count("-short -count=1|true|--rerun-tasks test") == 2


@pytest.mark.parametrize("command", ["cd gradle && make", "sh gradle/t.sh", "gradle test --rerun"])
def test_other_commands_are_repeated_as_they_are(command):
    assert force_rerun(command) == command


def test_a_task_never_builds_in_a_shared_cargo_folder(night):
    seen = night.outside / "seen"
    note = f'echo "${{CARGO_TARGET_DIR:-own}}" >> {seen}'
    night.add("vat", verifier=f"{note}; {check('vat')}", setup=note)
    shared = {"CARGO_TARGET_DIR": str(night.outside / "target")}
    night.run(env=shared)
    night.write("README", "HEAD has moved.\n")
    night.commit()
    night.cli("land", env=shared)
    assert set(seen.read_text().split()) == {"own"}
