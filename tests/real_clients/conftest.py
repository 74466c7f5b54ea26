import pytest

from tests.real_clients.night import Night
from tests.real_clients.rig import Rig

CHECK = """\
if [ -e slow ]; then echo $$ > verifier.pid; exec sleep 600; fi
[ -e fixed ] || { echo "FAIL: the total is 9, expected 10"; exit 1; }
"""


@pytest.fixture
def client():
    """Parametrize this to run a test on other clients."""
    return "claude"


@pytest.fixture
def bare(client, tmp_path):
    """A project with a failing check, and no hooks yet."""
    rig = Rig(client, tmp_path)
    with rig.cleanup:
        rig.write("check.sh", CHECK)
        yield rig


@pytest.fixture
def rig(bare):
    bare.operator(f"init --client {bare.client}")
    return bare


@pytest.fixture
def night(bare):
    probe = ("codex", "sandbox", "-P", ":workspace", "--", "true")
    if bare.client == "codex" and (tried := bare.run(*probe, check=False)).returncode:
        pytest.skip(f"Codex's sandbox can't start on this host: {tried.stderr}")
    return Night(bare)
