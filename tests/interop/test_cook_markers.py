import json
import os
import shutil
import subprocess
from datetime import datetime, timedelta

import pytest

from wrought_tui.interop import cook_markers

PARENT = os.getppid()
needs_ps = pytest.mark.skipif(not shutil.which("ps"), reason="ps is not installed")


@pytest.fixture
def folder(home):
    return home / ".claude/cooking"


def started(pid, **variables):
    command = ("ps", "-o", "lstart=", "-p", str(pid))
    return subprocess.check_output(command, text=True, env=os.environ | variables).strip()


def by_hand(folder, start, pid=PARENT):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"active-{pid}"
    path.write_text(json.dumps({"start_epoch": start}))
    return path


@needs_ps
def test_the_life_of_a_marker(folder):
    assert cook_markers.create(PARENT)
    assert cook_markers.exists(PARENT)
    assert json.loads((folder / f"active-{PARENT}").read_text()) == {"start_epoch": started(PARENT)}
    cook_markers.set_cycle(PARENT, 3)
    assert (folder / f"iter-{PARENT}").read_bytes() == b"3"
    assert (folder / f"iter-{PARENT}").stat().st_mode & 0o777 == 0o600
    for _ in range(2):
        cook_markers.remove(PARENT)
        cook_markers.set_cycle(PARENT, 4)
    assert list(folder.iterdir()) == []


def test_another_tools_marker_is_not_replaced(folder):
    path = by_hand(folder, "theirs")
    assert not cook_markers.create(PARENT)
    assert list(folder.iterdir()) == [path]
    assert "theirs" in path.read_text()


def test_a_folder_that_cannot_be_written(home):
    (home / ".claude").write_text("")
    assert not cook_markers.create(PARENT)
    cook_markers.remove(PARENT)
    assert cook_markers.find_adoptable() is None


def test_without_ps(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert cook_markers.create(PARENT)
    assert cook_markers.find_adoptable() == PARENT


@needs_ps
@pytest.mark.parametrize("zone", ["UTC0", "PST8", "NPT-5:45"])
def test_an_ancestors_marker_is_adoptable_from_any_zone(folder, zone):
    by_hand(folder, f" {started(PARENT, TZ=zone).replace(' ', '  ')}\n")
    assert cook_markers.find_adoptable() == PARENT


@needs_ps
def test_a_start_time_in_another_language(folder):
    _, _, day, clock, year = started(PARENT, LC_ALL="C").split()
    by_hand(folder, f"ven. {day} déc. {clock} {year}")
    assert cook_markers.find_adoptable() == PARENT


@needs_ps
def test_a_marker_of_an_earlier_process_is_not_adoptable(folder):
    real = datetime.strptime(started(PARENT, LC_ALL="C"), "%a %b %d %H:%M:%S %Y")
    for wrong in ((real - timedelta(seconds=7)).ctime(), (real - timedelta(days=2)).ctime(), "", 5):
        by_hand(folder, wrong)
        assert cook_markers.find_adoptable() is None
    path = by_hand(folder, (real - timedelta(hours=1)).ctime())
    os.utime(path, (real.timestamp() - 3000,) * 2)
    assert cook_markers.find_adoptable() is None
    assert path.exists()


@needs_ps
def test_a_stranger_or_a_broken_marker_is_not_adoptable(folder):
    by_hand(folder, "").write_text("[")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        by_hand(folder, started(stranger.pid), stranger.pid)
        assert cook_markers.find_adoptable() is None
    assert len(list(folder.iterdir())) == 2
