import os
import time

import pytest


@pytest.fixture(scope="session")
def report_folder():
    """Read the plugin's own variable before `home` clears the environment."""
    return os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"]


@pytest.fixture
def looks_as_it_did(snap_compare, home, report_folder, monkeypatch):
    monkeypatch.setenv("TEXTUAL_SNAPSHOT_TEMPDIR", report_folder)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield snap_compare
    time.tzset()
