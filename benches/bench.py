"""Measures wavegate against its peers. Pass the names of benchmarks to run only those."""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import excuses
import inputs
import kinds
import million
import minutes
import scheduling
import suites
import trees
from measure import (
    CTEST_FAILED,
    ROOT,
    WAVEGATE,
    Contender,
    faster,
    race,
    run_once,
    show,
    under,
    wavegate,
    within,
)

# As upstream loads them: the definitions' text, and then each group's.
PYYAML = """
import pathlib, sys, yaml
root = pathlib.Path(sys.argv[1])
definitions = (root / "definitions.yaml").read_text()
for path in sorted(root.rglob("*.yaml")):
    if path.name != "definitions.yaml":
        yaml.load(definitions + "\\n" + path.read_text().lstrip("- \\n"), yaml.SafeLoader)
"""

PANDAS = """
import pandas
trace = pandas.read_csv("kernel_trace.csv")
times = trace.End_Timestamp - trace.Start_Timestamp
print(times.groupby(trace.Kernel_Name).agg(["count", "sum", "mean", "std"]))
"""


def opencl_cases(folder: Path) -> str:
    program = str(ROOT / "build" / "examples" / "bench" / "cases")
    inputs.config(folder, {"kind": "catch2", "binaries": program})
    inputs.ctest_file(folder, ([f"case_{n}", program, f"case_{n}"] for n in range(200)))
    # This fills the kernel cache.
    run_once(Contender([program]), folder)
    return program


def planning(folder: Path) -> None:
    corpus = os.environ.get("WAVEGATE_CORPUS")
    if not corpus:
        print("planning ROCm's manifests was not measured: WAVEGATE_CORPUS is not set")
        return
    hip = str(Path(corpus).resolve() / "manifests" / "hip")
    pyyaml = Contender([sys.executable, "-c", PYYAML, hip])
    ours, peer = race(folder, wavegate("plan", "--manifests", hip), pyyaml, rounds=9)
    faster("plan ROCm's HIP manifests", ours, peer, "PyYAML", 10)


def with_changes(folder: Path, suites: int) -> Contender:
    """Each suite uses the one before it, and has ten new files."""
    names = [f"s{number}" for number in range(suites)]
    config = {
        name: {"kind": "command", "tests": {"t": [f"{name}/t"]}, "paths": [name], "uses": [used]}
        for name, used in zip(names, [names[0], *names], strict=False)
    }
    folder.mkdir()
    file = folder / "wavegate.yml"
    file.write_text(json.dumps({"runners": {"cpu_linux": None}, "suites": config}, indent=1))
    commit = "git init -qb main && git add . && git -c user.name=n -c user.email=e commit -qm base"
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    for name in names:
        (folder / name).mkdir()
        for number in range(10):
            (folder / name / f"{number}.cpp").touch()
    return wavegate("plan", "--changed=main", f"--config={file}")


def changed(folder: Path) -> None:
    few, many = with_changes(folder / "few", 200), with_changes(folder / "many", 2_000)
    small, large = race(folder, few, many, rounds=5)
    within("--changed, 2,000 suites and 20,000 files", large, small, "a tenth", 12)


def kernels(folder: Path) -> None:
    alone = Contender([opencl_cases(folder)])
    what = "200 Catch2 cases on PoCL"
    ours, ctest = race(folder, wavegate("run"), Contender(["ctest"]), rounds=3)
    faster(what, ours, ctest, "CTest", 40)
    ours, binary = race(folder, wavegate("run"), alone, rounds=45)
    within(what, ours, binary, "the binary", 1.25)


def crashes(folder: Path) -> None:
    opencl_cases(folder)
    crashing = ["env", "BENCH_CRASH=1"]
    peer = Contender([*crashing, "ctest"], CTEST_FAILED)
    ours, ctest = race(folder, Contender([*crashing, WAVEGATE, "run"], 1), peer, rounds=3)
    faster("the same, 10 of them crashing", ours, ctest, "CTest", 4)


def commands(folder: Path) -> None:
    tests = {f"t{n}": ["/bin/true", str(n)] for n in range(2000)}
    inputs.config(folder, {"kind": "command", "tests": tests})
    inputs.ctest_file(folder, ([name, *command] for name, command in tests.items()))
    (folder / "arguments").write_text("\n".join(tests))
    xargs = Contender(["xargs", "-a", "arguments", "-n1", "/bin/true"])
    ours, ctest, bare = race(folder, wavegate("run"), Contender(["ctest"]), xargs)
    faster("2,000 trivial commands", ours, ctest, "CTest", 1)
    within("2,000 trivial commands", ours, bare, "xargs", 1.25)


def gtest(folder: Path) -> None:
    program = inputs.fixture(folder, "gtest", (f"S{n // 100}.t{n}" for n in range(50_000)))
    inputs.config(folder, {"kind": "gtest", "binaries": program})
    runner = Contender(["gtest-runner", "run", "-j1", "--gtest", program, "--output", "out"])
    ours, peer = race(folder, wavegate("run"), runner, rounds=3)
    faster("50,000 empty GoogleTest cases", ours, peer, "gtest-runner", 10)


def failures(folder: Path) -> None:
    names = [f"fail_{n}" for n in range(2000)]
    program = inputs.fixture(folder, "catch2", names)
    inputs.config(folder, {"kind": "catch2", "binaries": program})
    inputs.ctest_file(folder, ([name, program, name] for name in names))
    contenders = wavegate("run", status=1), Contender(["ctest"], CTEST_FAILED)
    ours, ctest = race(folder, *contenders, rounds=3)
    within("2,000 Catch2 cases that all fail", ours, ctest, "CTest", 1.5)


def flood(folder: Path) -> None:
    command = ["sh", "-c", "yes a line of output | head -c 1000000000"]
    inputs.config(folder, {"kind": "command", "tests": {"flood": command}})
    under("a command that prints 1 GB", run_once(wavegate("run"), folder), 64)


def trace(folder: Path) -> None:
    inputs.kernel_trace(folder / "kernel_trace.csv", 5_000_000)
    pandas = Contender([sys.executable, "-c", PANDAS])
    ours, peer = race(folder, wavegate("profile", "summary", "kernel_trace.csv"), pandas)
    faster("a trace of 5,000,000 dispatches", ours, peer, "pandas", 1.5)
    under("a trace of 5,000,000 dispatches", ours, 100)


def balance(folder: Path) -> None:
    chance = random.Random(1)
    durations = {f"S.t{n}": 0.05 * chance.paretovariate(1.2) for n in range(10_000)}
    inputs.results(folder, durations, shards=1)
    run_once(wavegate("history", "record", "--history=history.db"), folder)
    command = [WAVEGATE, "plan", "--shards=8", "--history=history.db", "--format=json"]
    placed = json.loads(subprocess.check_output(command, cwd=folder))["jobs"][0]["suites"][0]
    loads = [0.0] * 8
    for name, seconds in durations.items():
        loads[placed["placed"][name] - 1] += seconds
    in_order = list(durations.values())
    stride = max(sum(in_order[first::8]) for first in range(8))
    bound = max(sum(in_order) / 8, *in_order)
    figure = f"{max(loads) / bound:.4f}x the bound (CTest's stride {stride / bound:.2f}x)"
    show("longest of 8 shards, 10,000 tests", figure, "<= 1.02x", met=max(loads) <= 1.02 * bound)


def large_plans(folder: Path) -> None:
    sizes = "25000", "250000"
    for size in sizes:
        inputs.manifests(folder / size, int(size))
    small, large = race(folder, *(wavegate("plan", "--manifests", size) for size in sizes))
    within("plan 250,000 entries", large, small, "25,000", 12)
    ratio = large.megabytes / small.megabytes
    figure = f"{ratio:.1f}x the memory ({large.megabytes:.0f} MB, {small.megabytes:.0f} MB)"
    show("plan 250,000 entries", figure, "<= 12x", met=ratio <= 12)


def large_reports(folder: Path) -> None:
    sizes = "100000", "1000000"
    for size in sizes:
        inputs.results(folder / size, {f"S.t{n:07}": 0.01 for n in range(int(size))}, shards=64)
    small, large = race(folder, *(wavegate("report", f"{size}/wavegate-results") for size in sizes))
    within("report 1,000,000 results of 64 shards", large, small, "100,000", 12)
    under("report 1,000,000 results of 64 shards", large, 1000)


BENCHMARKS: list[Callable[[Path], None]] = [
    planning,
    kernels,
    crashes,
    commands,
    gtest,
    failures,
    flood,
    trace,
    balance,
    large_plans,
    large_reports,
    trees.discovered,
    trees.plain_tree,
    suites.pytest,
    suites.piglit,
    scheduling.slow_neighbours,
    scheduling.pareto,
    scheduling.locks,
    scheduling.listing,
    scheduling.multi_gpu,
    scheduling.printed_skips,
    minutes.slots,
    minutes.mixed_shares,
    minutes.module_fixtures,
    minutes.few_failures,
    minutes.late_flake,
    minutes.second_attempt,
    minutes.assertions,
    minutes.empty_cases,
    minutes.hangs,
    changed,
    kinds.lit,
    kinds.boost,
    excuses.expected,
    excuses.many_excused,
    million.exclusions,
    million.night,
    million.log,
]

if __name__ == "__main__":
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"unknown benchmark {', '.join(unknown)}; there are {', '.join(by_name)}")
    for chosen in sys.argv[1:] or by_name:
        with tempfile.TemporaryDirectory() as scratch:
            by_name[chosen](Path(scratch))
