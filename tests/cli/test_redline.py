"""What `approve` says before it spends anything."""


def test_everything_missing_is_named_at_once(project):
    project.reach_redline()
    said = project.cli("approve", "--command", "echo An idea.", code=1)
    assert "--oracle-checked" in said
    assert "--model NAME" in said
    assert "--manual" not in said


def test_a_client_without_a_pass_of_its_own_is_asked_for_a_command_too(project):
    project.start("echo 'error: 904 != 905'; false", "--max-iterations", 2)
    for reply in ("First try.", "Second try.", "The test looks right."):
        project.hook("AfterAgent", prompt_response=reply)
    said = project.cli("approve", code=1)
    assert all(flag in said for flag in ("--oracle-checked", "--model NAME", "--command"))


def test_the_approval_says_that_it_may_cost_money(project):
    project.reach_redline()
    assert "may cost money" in project.approve()
