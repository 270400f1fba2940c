"""Keeping GPUs busy. The GPUs are stand-ins, and the tests sleep."""

import random
from collections.abc import Sequence
from pathlib import Path

import inputs
from measure import Contender, Result, faster, race, run_once, show, wavegate, within

GPUS = 8
START_UP = 0.3


def against_the_bound(folder: Path, milliseconds: Sequence[int]) -> tuple[float, float]:
    """Wall time over the bound, with history and without."""
    names = (f"sleep_{time}_{number}" for number, time in enumerate(milliseconds))
    inputs.gpu_config(folder, {"kind": "gtest", "binaries": inputs.fixture(folder, "gtest", names)})
    blind = run_once(wavegate("run"), folder)
    run_once(wavegate("history", "record", "--history=history.db"), folder)
    informed = run_once(wavegate("run", "--history=history.db"), folder)
    bound = max(sum(milliseconds) / 1000 / GPUS + START_UP, max(milliseconds) / 1000)
    return informed.seconds / bound, blind.seconds / bound


def show_the_worst(what: str, ratios: Sequence[tuple[float, float]]) -> None:
    for column, (how, most) in enumerate([("with history", 1.15), ("without", 1.6)]):
        own = sorted(ratio[column] for ratio in ratios)
        figure = f"{own[-1]:.2f}x the bound ({' '.join(f'{ratio:.2f}' for ratio in own)})"
        show(f"{what}, {how}", figure, f"<= {most}x", met=own[-1] <= most)


def slow_neighbours(folder: Path) -> None:
    ratios = []
    for first in (0, 188, 376):
        times = [2000 if first <= number < first + 24 else 20 for number in range(400)]
        ratios.append(against_the_bound(folder / str(first), times))
    show_the_worst("24 slow neighbours in 400", ratios)


def pareto(folder: Path) -> None:
    ratios = []
    for seed in range(1, 6):
        chance = random.Random(seed)
        times = [round(30 * chance.paretovariate(1.2)) for _ in range(400)]
        ratios.append(against_the_bound(folder / str(seed), times))
    show_the_worst("400 Pareto durations", ratios)


def locks(folder: Path) -> None:
    inputs.config(folder, {"kind": "ctest", "binaries": "."})
    inputs.ctest_file(folder, ([f"t{n}", "sleep", "0.25"] for n in range(64)))
    with (folder / "CTestTestfile.cmake").open("a") as file:
        for n in range(64):
            file.write(f"set_tests_properties(t{n} PROPERTIES RESOURCE_LOCK lock{n // 8})\n")
    ours, ctest = race(folder, wavegate("run", "-j8"), Contender(["ctest", "-j8"]), rounds=3)
    within("64 tests over 8 locks", ours, ctest, "ctest -j8", 1.1)


def listing(folder: Path) -> None:
    for number in range(500):
        inputs.fixture(folder / "bin", "gtest", [f"t{number}"], called=f"tests{number}")
    inputs.gpu_config(folder, {"kind": "gtest", "binaries": "bin"})
    side_by_side = wavegate("run", "--filter=*.t0")
    ours, serial = race(folder, side_by_side, wavegate("run", "--filter=*.t0", "-j1"), rounds=1)
    faster("listing 500 binaries on 8 GPUs", ours, serial, "one at a time", 6)


def multi_gpu(folder: Path) -> None:
    program = inputs.fixture(folder, "gtest", (f"sleep_10_{n}" for n in range(40)))
    alone = Contender(["env", "FAULT_START_UP=slow", program])
    for gpus in ("all", 2):
        inputs.gpu_config(folder, {"kind": "gtest", "binaries": program, "needs": [{"gpus": gpus}]})
        ours, binary = race(folder, wavegate("run"), alone)
        within(f"40 short tests that need {gpus} GPUs", ours, binary, "one process", 2)


def printed_skips(folder: Path) -> None:
    results: list[Result] = []
    # The fifth tests take no time either way, so both runs have the same work.
    for word in ("rawmarker", "pass"):
        own = folder / word
        names = (f"{word if n % 5 == 0 else 'sleep'}_50_{n}" for n in range(400))
        program = inputs.fixture(own, "catch2", names)
        inputs.gpu_config(own, {"kind": "catch2", "binaries": program})
        results += race(own, wavegate("run"), rounds=3)
    within("400 tests, 80 skipping by printf", results[0], results[1], "none", 2)
