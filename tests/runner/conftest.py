from contextlib import suppress

import psutil
import pytest

from tests.runner.night import Night


@pytest.fixture
def night(tmp_path):
    night = Night(tmp_path / "shop")
    yield night
    for worker in night.workers():
        with suppress(psutil.Error):
            worker.terminate()
