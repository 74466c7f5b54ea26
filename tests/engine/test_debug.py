import pytest

from tests.support import AGENT


def start(project, *flags, regression="test ! -e broken"):
    verifier = "echo run >> ../runs; test -e fixed"
    return project.start(
        verifier, "It crashes", "--regression", regression, *flags, preset="debug", env=AGENT
    )


def runs(project):
    return len((project.root / "../runs").read_text().split())


def test_three_passes_whatever_the_marker_says_then_an_honest_stop(project):
    project.write(".wrought", "verifier_max_loops=9\n")
    opening = start(project, regression="touch ../regression-ran")
    assert opening.startswith("### Debug Pass 1/3\n- State: Investigate\n")
    assert "Current hypothesis: none stated" in opening

    second = project.stop("Hypothesis: the cache is stale")["reason"]
    assert second.startswith("### Debug Pass 2/3\n")
    assert "Current hypothesis: the cache is stale" in second
    assert "Previous verification result: the verifier failed" in second
    project.stop("No idea.")
    assert "next move" in project.stop()["reason"]
    assert (project.state["status"], project.state["redline"]) == ("exhausted", "unused")
    assert [row["hypothesis"] for row in project.state["history"]] == ["the cache is stale", "", ""]
    assert not (project.root / "../regression-ran").exists()


def test_the_capsule_shows_which_step_failed(project):
    start(project)
    project.write("fixed", "")
    project.write("broken", "")
    assert "the regression check failed" in project.stop()["reason"]
    log = (project.capsules / "it-crashes/iter_0/run.log").read_text()
    assert log.index("The verifier passed") < log.index("The regression check failed")


@pytest.mark.parametrize(
    ("edit", "git", "run_count"), [(False, True, 1), (True, True, 2), (False, False, 2)]
)
def test_generalize_comes_once_and_the_verifier_reruns_unless_nothing_changed(
    project, edit, git, run_count
):
    if not git:
        (project.root / ".git").rename(project.root.parent / "no-git")
    start(project, "--max-iterations", 1, "--no-proof", regression="")
    project.write("fixed", "")
    assert "same bug pattern" in project.stop()["reason"]
    assert project.state["status"] == "running"
    if edit:
        project.write("elsewhere.py", "")
    assert "No regression check ran" in project.stop("One more in tax.py.")["reason"]
    assert (project.state["status"], project.state["current_iteration"]) == ("passed", 1)
    assert runs(project) == run_count
    assert "One more in tax.py." in project.cli("report")


@pytest.mark.parametrize(("budget", "status"), [(3, "running"), (1, "exhausted")])
def test_a_failure_after_generalize_is_an_ordinary_failed_pass(project, budget, status):
    start(project, "--max-iterations", budget)
    project.write("fixed", "")
    project.stop()
    broken = project.write("broken", "")
    project.stop()
    assert (project.state["status"], project.state["history"][-1]["result"]) == (status, "fail")
    assert project.state["current_iteration"] == min(2, budget)
    if status == "running":
        broken.unlink()
        assert "same bug pattern" not in project.stop()["reason"]
        assert project.state["status"] == "passed"
