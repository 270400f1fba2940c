"""Suites of the size of ROCm's math libraries."""

import random
from collections.abc import Iterator
from pathlib import Path

import inputs
from measure import race, run_once, smaller, under, wavegate, within

SHARDS = 6


def long_names(count: int) -> Iterator[str]:
    """Of 125 characters or so, in rocBLAS's style. One in a thousand fails."""
    for n in range(count):
        word = "fail" if n % 1000 == 999 else "blas3"
        sizes = f"{n % 97 * 16}_{n % 89 * 16}_{n % 83 * 16}"
        yield (
            f"_/gemm_strided_batched_ex{n // 10_000}.{word}_tensile/nightly_gemm_large_"
            f"f16_rf16_rf32_r_NT_{sizes}_1_{sizes}_0_HMM_flag{n}"
        )


def exclusions(folder: Path) -> None:
    program = inputs.fixture(folder, "gtest", (f"S{n // 100}.gemm_{n}_nt" for n in range(100_000)))
    forms = ["*.gemm_{}_*", "S*_{}_n?", "*gemm*_{}_nt"]
    globs = [forms[n % 3].format(n * 50) for n in range(2000)]
    for name, disabled in (("none", []), ("many", [{"tests": globs}])):
        inputs.config(folder / name, {"kind": "gtest", "binaries": program, "disabled": disabled})
    both = "many", "none"
    runs = (wavegate("run", f"--config={name}/wavegate.yml", f"--out={name}") for name in both)
    many, none = race(folder, *runs, rounds=3)
    within("run 100,000 with 2,000 exclusions", many, none, "none", 2)
    many, none = race(folder, *(wavegate("report", name) for name in both))
    within("report the same", many, none, "none", 2)


def night(folder: Path) -> None:
    chance = random.Random(1)
    durations = {name: 0.005 * chance.paretovariate(1.2) for name in long_names(1_000_000)}
    inputs.results(folder, durations, SHARDS)
    history = "--history=history.db"
    run_once(wavegate("history", "record", history), folder)
    # Another night, so that there is history to read as well as to write.
    for journal in folder.glob("wavegate-results/*/events.jsonl"):
        journal.write_bytes(journal.read_bytes().replace(b'"time": 1', b'"time": 2', 1))
    under(
        "1,000,000: history record", run_once(wavegate("history", "record", history), folder), 600
    )
    publish = wavegate("publish", history, "--dry-run", status=1)
    under("1,000,000: publish", run_once(publish, folder), 600)
    for form in ("text", "markdown", "json", "junit", "html"):
        report = wavegate("report", history, f"--format={form}", status=1)
        under(f"1,000,000: report as {form}", run_once(report, folder), 600)
    smaller("1,000,000: the HTML report", folder / "output", 15)
    page = (folder / "output").read_text()
    if not all(name in page for name in durations if ".fail" in name):
        raise RuntimeError("the page lacks a failure")
    run_once(wavegate("plan", f"--shards={SHARDS}", history, "--out=plan.json"), folder)
    smaller("1,000,000: the plan, with history", folder / "plan.json", 5)


def log(folder: Path) -> None:
    program = inputs.fixture(folder, "gtest", long_names(1_000_000 // SHARDS))
    inputs.config(folder, {"kind": "gtest", "binaries": program})
    run_once(wavegate("run", status=1), folder)
    smaller("1,000,000: the log of one shard of six", folder / "output", 1)
