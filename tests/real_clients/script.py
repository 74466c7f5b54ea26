"""Pieces that the scripts share."""

import shlex
import sys
from pathlib import Path

import pytest

from tests.real_clients.model import Turn
from tests.real_clients.vendors import HEADLESS

on_every_client = pytest.mark.parametrize("client", HEADLESS)

# Codex runs commands in a login shell, which forgets the PATH that it was given.
PROGRAM = shlex.quote(str(Path(sys.executable).with_name("wrought-tui")))
START = "start test-fix --verifier 'sh check.sh'"
FAILURE = "the total is 9"
CANDIDATE = "The discount is rounded on each line. Round once, on the total."

FIX = (Turn(shell='touch "$(git rev-parse --show-toplevel)/fixed"'), "Fixed.", "It passed.")
STUCK = ("First try.", "Second try.", "The test looks right.")
"""Spends a budget of two on the same failure, and answers the question about the test."""


def starts(flags="", command=START):
    return Turn(shell=f"{PROGRAM} {command} {flags}")


def approve(rig):
    command = shlex.quote(f"cat >/dev/null; echo '{CANDIDATE}'")
    rig.operator(f"approve --oracle-checked --model strong --command {command}")
