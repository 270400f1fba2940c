"""Drives the transpose sample, as a library's Python tests drive its clients."""

import subprocess
from pathlib import Path

import pytest

# CMake puts this file among the programs.
PROGRAM = Path(__file__).parents[1] / "samples" / "transpose"


def transpose(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [str(PROGRAM), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("side", [1, 64])
def test_there_and_back(side: int) -> None:
    result = transpose(str(side), "1")
    assert result.returncode == 0, result.stderr


def test_usage() -> None:
    assert transpose().stderr.startswith("usage:")
