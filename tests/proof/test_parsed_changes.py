"""Verdicts that rest on what changed inside a file."""

import os
import shutil
import sys
from pathlib import Path

import pytest

# Read before a test gets its own HOME.
RUSTUP = {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")}
CRATE = """pub fn pages(items: u32, size: u32) -> u32 {
    items / size
}

#[cfg(test)]
mod tests {
    #[test]
    fn last_page() {
        let expected = 3;
        assert_eq!(super::pages(41, 20), expected);
    }
}
"""


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_an_inline_test_shows_a_fix_but_is_none(project):
    project.write(".gitignore", "target/\nCargo.lock\n")
    project.write("Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    project.write("src/lib.rs", CRATE)
    project.commit()
    prove = ("prove", "--verifier", "cargo test --offline --lib", "--base", "HEAD")
    project.write("src/lib.rs", CRATE.replace("expected = 3", "expected = 2"))
    assert "only because tests were edited" in project.cli(*prove, env=RUSTUP, code=1)

    project.write("src/lib.rs", CRATE.replace("41", "60"))
    project.commit()
    fixed = CRATE.replace("items / size", "(items + size - 1) / size")
    fixed += "\n#[test]\nfn one_item() {\n    assert_eq!(pages(1, 20), 1);\n}\n"
    source = project.write("src/lib.rs", fixed)
    assert "one_item" in project.cli(*prove, env=RUSTUP)
    assert source.read_text() == fixed


@pytest.mark.parametrize(
    ("verifier", "proof"), [("pytest -q", "unproven"), ("grep -q Looked price.py", "proven")]
)
def test_a_comment_fixes_no_test(project, verifier, proof):
    project.write("price.py", "TOTAL = 1\n")
    # It stands for a flaky test that happens to fail on the old code alone.
    project.write("test_price.py", "def test_total():\n    assert '#' in open('price.py').read()\n")
    project.commit()
    project.start(verifier)
    project.write("price.py", "TOTAL = 1\n# Looked at this.\n")
    project.stop()
    assert project.state["proof"] == proof
    assert ("price.py:2 changes only comments" in project.cli("status")) is (proof == "unproven")


def test_an_untouched_accent_in_latin_1_is_no_change_to_an_assertion(project):
    source = (
        b'# coding: latin-1\ndef total(n):\n    assert n >= 0, "n\xe9gatif"\n    return n + 1\n'
    )
    (project.root / "price.py").write_bytes(source)
    project.commit()
    (project.root / "price.py").write_bytes(source.replace(b" + 1", b""))
    verifier = "python -B -c 'import price; assert price.total(1) == 1'"
    project.cli("prove", "--verifier", verifier, "--base", "HEAD", code=0)


def test_a_test_file_named_lint_is_no_checker_to_silence(project):
    project.write("price.py", "def total(n):\n    return n + 1\n")
    project.write(
        "test_lint.py", "import price\ndef test_total():\n    assert price.total(1) == 1\n"
    )
    project.commit()
    project.write("price.py", "from typing import Any\ndef total(n: Any):\n    return n\n")
    project.cli("prove", "--verifier", "pytest -q test_lint.py", "--base", "HEAD", code=0)


def test_a_known_error_of_a_checker_excuses_no_other_in_its_file(project):
    project.write("price.py", "TOTAL = old\n")
    project.commit()
    lint = f"{sys.executable} -m ruff check --no-cache --isolated --select F821"
    project.start(
        "grep -q VAT price.py", "--regression", lint, "--ignore-known-failures", baseline=True
    )
    project.write("price.py", "VAT = new\nTOTAL = old\n")
    assert "Newly broken: price.py: F821 Undefined name `new`" in project.stop()["reason"]
    project.write("price.py", "VAT = 1\nTOTAL = old\n")
    project.stop()
    assert project.state["status"] == "passed"
