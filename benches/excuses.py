"""Suites in which many tests are known to fail."""

import json
from pathlib import Path

import inputs
from measure import Contender, race, wavegate, within


def with_failures(folder: Path, cases: int, failures: int, excuse: str) -> Contender:
    """A green run of GoogleTest cases, whose failures are `expected` or in `quarantine`."""
    every = cases // failures
    names = [f"S{n // 100}.{'pass' if n % every else 'fail'}_{n}" for n in range(cases)]
    suite: dict[str, object] = {"kind": "gtest", "binaries": inputs.fixture(folder, "gtest", names)}
    failing = [name for name in names if ".fail" in name]
    if excuse == "quarantine":
        suite["quarantine"] = [{"tests": failing, "reason": "known"}]
    inputs.config(folder, suite)
    config = folder / "wavegate.yml"
    if excuse == "expected":
        config.write_text(json.dumps({**json.loads(config.read_text()), "expected": "."}))
        lines = (f"bench gtest {name} failed gtest.cpp: answer == 42\n" for name in failing)
        (folder / "cpu_linux.txt").write_text("".join(lines))
        (folder / "baseline.csv").write_text("".join(f"{name},Fail\n" for name in failing))
    return wavegate("run", f"--config={config}")


def expected(folder: Path) -> None:
    ours = with_failures(folder, 50_000, 500, "expected")
    command = ["gtest-runner", "run", "-j1", "--gtest", str(folder / "gtest"), "--output", "out"]
    peer = Contender([*command, "--baseline", "baseline.csv"])
    own, runner = race(folder, ours, peer, rounds=3)
    within("50,000 cases, 500 expected to fail", own, runner, "gtest-runner", 1.2)


def many_excused(folder: Path) -> None:
    for excuse in ("expected", "quarantine"):
        few = with_failures(folder / f"few-{excuse}", 5_000, 500, excuse)
        many = with_failures(folder / f"many-{excuse}", 50_000, 5_000, excuse)
        small, large = race(folder, few, many, rounds=3)
        within(f"5,000 in {excuse}, of 50,000", large, small, "a tenth", 12)
