"""Seeded interleavings of a user's work with landings and kills."""

import random
from contextlib import suppress

from tests.proof.busy_user import BusyUser
from tests.runner.night import Night, fix


def test_no_line_that_the_user_wrote_is_lost_to_a_landing(tmp_path, rounds):
    for seed in range(max(1, rounds // 5)):
        rng, night = random.Random(seed), Night(tmp_path / str(seed) / "shop")
        night.write(".gitignore", "*.local\n")
        night.add("vat", f"echo Fixed >> README; {fix('vat')}")
        night.run()
        at_home = BusyUser(night.root, ["README", ".gitignore", "mine.local"])
        visiting = BusyUser(night.worktree("vat").root, ["a.local", "b.local"])
        visiting.numbers, visiting.actions = at_home.numbers, [visiting.append]
        at_home.names = at_home.names[seed % 2 :]  # Every other user is in the fix's way.
        at_home.work(rng, 1)
        flags = rng.choice([(), (), ("--discard",)])
        for _ in range(5):
            land = night.spawn_cli("land", "vat", *flags)
            for _ in range(rng.randint(4, 20)):
                with suppress(FileNotFoundError):  # The worktree may be gone.
                    rng.choice([at_home, visiting, visiting]).work(rng, 1, pause=0.12)
            land.kill()
            assert "Traceback" not in land.communicate()[1]
            at_home.written |= visiting.written
            at_home.also = [visiting.root / name for name in visiting.names]
            assert not at_home.list_lost(), f"seed {seed}"
