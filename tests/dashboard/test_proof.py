"""A proof on the screen, from its first check to the operator's answer."""

import pytest

from tests.dashboard import scenes
from tests.dashboard.driving import until, watching
from tests.dashboard.test_using import HOSTILE
from tests.support import answer_of
from wrought_tui.loop.rules.on_operator import MAX_NOTE
from wrought_tui.system import swap


async def test_the_log_follows_each_check_as_it_runs(tmp_path):
    scene = scenes.proving(tmp_path)
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.press("2")
        await ui.sees(
            "✓ Without the fix  ◐ Original tests", "◐ proving", "output of original-tests"
        )
        scene.checks("repeat", scenes.gather_evidence(scan_doubts=None), 2)
        await ui.sees("◐ Repeat", "output of repeat-2")
        scene.finishes(found=scenes.gather_evidence())
        await ui.sees("✓ PROVEN", "✓ proven", "6 passed")
        await ui.is_told("F1: proven")


async def test_a_real_reproduction_gets_a_row_and_a_real_check_is_live(project):
    project.write("answer", "wrong\n")
    project.write("tests/check.sh", "true\n")
    project.write(".gitignore", "go\n")
    project.commit()
    project.cli(
        "start", "debug", "A wrong answer", "--verifier", "sh tests/check.sh", "--regression", ""
    )
    held = "echo 'the answer is wrong'; until test -e go; do sleep 0.05; done; exit 1"
    project.write("tests/check.sh", f"grep -q right answer || {{ {held}; }}\n")
    go = project.write("go", "")
    project.stop()
    async with watching(project.root) as ui:
        await ui.sees("bug  ✗ reproduced", "0/")
        go.unlink()
        project.write("answer", "right\n")
        hook = project.spawn_stop()
        try:
            await ui.press("2")
            await ui.sees("◐ Without the fix", "check: without fix", "the answer is wrong")
        finally:
            go.touch()
        await ui.sees("1  ✓ proven")
        answer_of(hook)


async def test_a_checks_log_that_is_being_read_is_not_swapped_for_the_next(tmp_path):
    scene = scenes.proving(tmp_path)
    scene.writes("original-tests/run.log", "".join(f"line {n}\n" for n in range(99)))
    async with watching(scene.root) as ui:
        await ui.press("2")
        await ui.sees("line 98")
        await ui.press("g")
        scene.checks("repeat", scenes.gather_evidence(repeats=(), scan_doubts=None))
        await ui.sees("◐ Repeat", "line 0")
        await ui.press("f")
        await ui.sees("output of repeat")


async def test_an_unproven_loop_opens_on_its_proof_and_each_check_opens(tmp_path):
    async with watching(scenes.unproven(tmp_path).root) as ui:
        await ui.sees("? Doubt", "basket.py:8", "data/prices.json (guessed)", "+ Send back")
        await ui.press("6", "enter", "enter")
        await ui.sees("output of original-tests")
        await ui.press("escape")
        await ui.sees("(guessed)")
        await ui.press("2")
        await ui.sees("6 passed in")
        await ui.press("6")
        await ui.sees("fails, as it should")
        lines = ui.text.splitlines()
        y = next(y for y, line in enumerate(lines) if "fails, as it should" in line)
        await ui.pilot.click(offset=(lines[y].index("fails, as"), y))
        await ui.sees("output of without-fix")


@pytest.mark.parametrize(("keys", "tab"), [("1", "Proof"), ("3", "Diff")])
async def test_a_pass_that_turns_out_unproven_replaces_only_the_summary(tmp_path, keys, tab):
    scene = scenes.proving(tmp_path)
    async with watching(scene.root) as ui:
        await ui.press(keys)
        scene.finishes(found=scenes.gather_evidence(without_fix=scenes.make_run()))
        await ui.is_told("F1: UNPROVEN")
        await ui.sees("? UNPROVEN")
        assert (ui.main.detail.tab, ui.app.bells) == (tab, 1)


async def test_unproven_never_looks_like_proven(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with watching(scenes.unproven(tmp_path / "shop").root) as ui:
        assert ui.app.title == "? shop F1 UNPROVEN · wrought-tui"
        for tab in "123456":
            await ui.press(tab)
            await ui.sees("? UNPROVEN")
            assert not any(sign in ui.text for sign in ("✓ p", "✓ P", "✓ The", "PASSED"))
        await ui.press("y", "enter")
        await until(lambda: ui.app.clipboard.startswith("? UNPROVEN"))
        assert "basket.py:8" in ui.app.clipboard


async def test_only_an_unproven_pass_needs_you_and_the_filter_tells_them_apart(tmp_path):
    async with watching(*scenes.passes(tmp_path / "shop")) as ui:
        assert [entry.needs_operator for entry in ui.main.board.entries] == [True, *[False] * 3]
        ui.main.loops.search("proven")
        assert [entry.project.name for entry in ui.main.loops.listing.matches] == ["api"]


async def test_a_pass_goes_back_with_its_note_or_not_at_all(tmp_path):
    scene = scenes.unproven(tmp_path)
    async with watching(scene.root) as ui:
        await ui.press("+")
        ui.app.focused.value = "x" * (MAX_NOTE + 1)
        await ui.press("enter")
        await ui.sees("The note is over")
        assert scene.project.state["proof"] == "unproven"
        ui.app.focused.value = "Keep the old prices."
        await ui.press("enter")
        await ui.sees("RUNNING", "3  ? UNPROVEN")
    assert scene.project.state["max_iterations"] == 6
    assert scene.project.state["outbox"][-1]["text"].endswith("Keep the old prices.")


async def test_a_cut_off_proof_shows_beside_its_loop_until_the_files_are_back(tmp_path):
    scene = scenes.running(tmp_path)
    scene.project.write("basket.py", "mine\n")
    swap.write_journal(scene.root, {"basket.py": None})
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.sees("1 needs you", "Yours are safe")
        await ui.press("j", "enter")
        await ui.sees("RUNNING", "A proof was cut off: see Summary", "Yours are safe")
        swap.recover(scene.root)
        await until(lambda: "cut off" not in ui.text)


async def test_a_hostile_proof_is_only_text_and_opens_no_other_file(tmp_path):
    names = (HOSTILE,)
    found = scenes.gather_evidence(tests=names, guessed=names, code=names, scan_doubts=names)
    scene = scenes.running(tmp_path).attempt(HOSTILE, found=found)
    run = scene.loop.last_run
    check = run.proof.checks[0].replace(detail=HOSTILE, folder="../x'); app.quit('")
    scene.save(last_run=run.replace(proof=run.proof.replace(checks=(check,))))
    async with watching(scene.root) as ui:
        for keys in ("6", "A", "escape y", "escape v"):
            await ui.press(*keys.split())
            await ui.sees("[/x][b]" if "y" not in keys else "Proof")
            assert not {"\x1b", "\x07", "\x9b"} & set(ui.text)
        await ui.is_told("there is no output")
