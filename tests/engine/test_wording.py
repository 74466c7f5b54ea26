"""Messages say what the reader needs for the next move."""

import pytest

TESTS = "def test_total(): assert open('price.txt').read() == '905'\n"


@pytest.mark.parametrize(
    ("flags", "said"), [(("--no-proof",), "(gone: test_tax)"), ((), "Gone: test_tax.")]
)
def test_the_count_guard_names_a_test_that_went_although_it_never_failed(project, flags, said):
    project.write("test_shop.py", TESTS + "def test_tax(): pass\n")
    project.start("pytest -q", *flags, baseline=True)
    project.write("test_shop.py", TESTS)
    project.write("price.txt", "905")
    assert said in project.stop()["reason"]


def test_an_excerpt_has_the_projects_paths_relative(project):
    project.start('echo "error: $PWD/src/shop.py, not /mnt$PWD/other.py"; false')
    assert f"error: src/shop.py, not /mnt{project.root}/other.py" in project.stop()["reason"]


def test_a_stop_that_delivers_a_note_does_not_wait_for_an_agent(project):
    project.start("false")
    project.cli("fix-oracle", "It should expect 905.")
    assert "The agent is working" in project.stop()["systemMessage"]
