"""`run` applies the edits of a list to the tasks that have not landed."""

from pathlib import Path

import pytest

from tests.runner.night import HANG, check, fix
from tests.support import wait_for
from wrought_tui.task.edits import list_edits, write_note
from wrought_tui.task.spec import TaskSpec

TRY = "echo '# a try' >> vat.py"
OLD = TaskSpec(name="vat", source="night.toml", prompt="VAT is off.", verifier="check")


@pytest.mark.parametrize(
    ("old", "new", "keys"),
    [
        ({}, {"prompt": "VAT  is\noff.", "source": "moved.toml", "preset": "debug"}, []),
        ({}, {"prompt": "Refunds.", "timeout": 5}, ["prompt", "timeout"]),
        ({"derive_regression": False}, {"derive_regression": True}, ["regression"]),
        ({}, {"derive_regression": True}, []),
        ({}, {"preset": "investigate"}, ["preset"]),
    ],
)
def test_what_counts_as_an_edit(old, new, keys):
    assert list_edits(OLD.replace(**old), OLD.replace(**new)) == keys


def test_an_edited_report_reaches_the_agent_as_its_difference():
    old = OLD.replace(prompt="", report="a.md", report_text="# VAT\nRound up.\n")
    note = write_note(old, old.replace(report_text="# VAT\nRound down.\n"), ["report"])
    assert note.endswith("-Round up.\n+Round down.")


def test_a_larger_budget_goes_on_once(night):
    night.add("vat", TRY, max_iterations=1)
    night.run(code=1)
    night.entries["vat"]["max_iterations"] = 2
    assert "vat: `max_iterations` changed, so its budget is 2." in night.run(code=1)
    turns = len(night.prompts("vat"))
    assert "` changed" not in night.run(code=1)
    assert (night.task("vat")["loop"]["current_iteration"], len(night.prompts("vat"))) == (2, turns)


def test_a_mended_verifier_grades_the_work_with_no_agent(night):
    night.add("vat", verifier=check("vta"), max_iterations=1)
    night.run(code=1)
    turns = len(night.prompts("vat"))
    night.entries["vat"]["verifier"] = check("vat")
    assert "which a real run applies" in night.run("--dry-run", code=1)
    assert "vat: `verifier` changed, so it is graded again." in night.run()
    assert (night.task("vat")["loop"]["proof"], len(night.prompts("vat"))) == ("proven", turns)
    baseline = night.worktree("vat").root / "docs/capsules/vat/baseline/run.log"
    assert "vat is wrong" in baseline.read_text()
    night.cli("land")


def test_a_stricter_verifier_sends_a_pass_back_to_its_agent(night):
    night.add("vat", fix("vat"), "echo best >> vat.py")
    night.run()
    night.entries["vat"]["verifier"] = "grep best vat.py"
    night.run()
    assert "Verifier: grep best vat.py" in night.prompts("vat")[1]
    assert [row["result"] for row in night.task("vat")["loop"]["history"]] == [
        "pass",
        "fail",
        "pass",
    ]


def test_a_new_prompt_and_new_instructions_reach_the_agent(night):
    night.defaults["instructions"] = "Use tabs."
    night.add("vat", prompt="VAT is off.", max_iterations=1)
    night.run()
    night.defaults["instructions"] = "Use spaces."
    night.entries["vat"]["prompt"] = "Refunds are off."
    assert "`prompt`, `instructions` changed, so its agent is told." in night.run()
    night.run()
    first, second = night.prompts("vat")
    assert ("Use tabs." in first, night.task("vat")["loop"]["title"]) == (True, "Refunds are off.")
    assert second.index("Use tabs.") < second.index("Refunds are off.") < second.index("spaces.")


def test_a_task_that_another_run_has_at_work_takes_its_edit(night):
    night.add("vat", HANG, fix("vat"), prompt="VAT is on.")
    other = night.spawn_run()
    wait_for((night.outside / "agent.pid").exists, "the agent")
    night.entries["vat"]["prompt"] = "VAT is off."
    night.run()
    other.wait()
    assert "VAT is off." in night.prompts("vat")[1]


def test_a_cancelled_task_begins_again_only_for_other_work(night):
    night.add("vat", f"{TRY}; echo 'NEEDS OPERATOR: Which?'", fix("vat"), prompt="VAT is on.")
    night.run(code=1)
    night.cli("cancel", "--loop", "vat")
    night.rested("vat", "cancelled")
    night.defaults["instructions"] = "Use tabs."
    night.run(code=1)
    night.entries["vat"]["prompt"] = "VAT is off."
    assert "so it begins again" in night.run()
    assert "VAT is on." not in night.prompts("vat")[1]
    [kept] = night.git("for-each-ref", "--format=%(refname)", "refs/wrought*/**/vat/*").split()
    assert "# a try" in night.git("show", f"{kept}:vat.py")


def test_a_redo_and_a_mended_oracle_are_no_edits(night):
    for name in ("csv", "vat"):
        night.add(name, f"{fix(name)}; echo {name} > README")
    night.run()
    assert night.task("vat")["loop"]["max_iterations"] == 4
    assert "` changed" not in night.run()


def test_what_an_edited_setup_writes_is_no_fix_and_never_lands(night):
    night.add("vat")
    night.add("idle", "true", max_iterations=1)
    night.run(code=1)
    night.entries["vat"]["setup"] = "echo by setup | tee -a README >> vat.py"
    night.entries["idle"]["setup"] = fix("idle")
    night.run(code=1)
    assert night.task("idle")["loop"]["proof"] is None
    night.cli("land")
    assert night.git("show", "HEAD:README", "HEAD:vat.py") == 'A shop.\nvalue = "good"\n'
    [kept] = Path.home().rglob("vat/by-products/setup-*/README")
    assert kept.read_text() == "A shop.\nby setup\n"


def test_a_broken_setup_that_is_taken_back_calls_no_agent(night):
    night.add("vat")
    night.run()
    night.entries["vat"]["setup"] = "false"
    night.run(code=1)
    del night.entries["vat"]["setup"]
    night.run()
    assert len(night.prompts("vat")) == 1


def test_a_task_that_its_list_has_lost_is_named(night):
    night.add("vat")
    night.add("csv")
    night.run()
    assert "no longer" not in night.run("--only", "vat")
    del night.entries["csv"]
    assert "wrought-tui land --discard csv" in night.run()
