import socket

from tests.runner.night import check

# The first to bind keeps the port until the other has failed on it.
SERVE = """\
import os, socket, time
try:
    server = socket.create_server(("127.0.0.1", {port}))
except OSError:
    open("{mark}", "w").close()
    raise
while not os.path.exists("{mark}"):
    time.sleep(0.02)
"""


def test_unconfined_tasks_that_collide_on_a_port_are_both_proven(night):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    night.write("serve.py", SERVE.format(port=port, mark=night.outside / "collided"))
    for name in "ab":
        night.add(name, verifier=f"{check(name)}; python serve.py", max_iterations=1)
    night.run()
    assert [task["loop"]["proof"] for task in night.tasks().values()] == ["proven"] * 2
