"""GPU time that need not be spent. The GPUs are stand-ins, and the tests sleep."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import inputs
from measure import (
    CTEST_FAILED,
    WAVEGATE,
    Contender,
    race,
    run_once,
    show,
    wavegate,
    within,
)
from suites import PYTHON

MODULE = """
import pytest, time

@pytest.fixture(scope="module")
def data():
    time.sleep(2)

@pytest.mark.parametrize("number", range(20))
def test_it(data, number):
    pass
"""

ASSERTIONS = """
TEST_CASE("many_{0}") {{
  for (int n = 0; n < 1000000; ++n) REQUIRE(n >= 0);
}}
"""


def slots(folder: Path) -> None:
    gpus = [{"id": gpu, "slots": 100} for gpu in "01"]
    spec = {"version": {"major": 1, "minor": 0}, "local": [{"gpus": gpus}]}
    (folder / "spec.json").write_text(json.dumps(spec))
    inputs.gpu_config(folder, {"kind": "ctest", "binaries": "."}, gpus=2)
    inputs.ctest_file(folder, ([f"t{n}", "sleep", "1"] for n in range(48)))
    with (folder / "CTestTestfile.cmake").open("a") as file:
        file.write(f"set(CTEST_RESOURCE_SPEC_FILE {folder}/spec.json)\n")
        for n in range(48):
            file.write(f"set_tests_properties(t{n} PROPERTIES RESOURCE_GROUPS gpus:15)\n")
    peer = Contender(["ctest", "-j16", "--resource-spec-file", str(folder / "spec.json")])
    ours, ctest = race(folder, wavegate("run"), peer, rounds=3)
    within("48 entries of 15 slots, on two GPUs", ours, ctest, "ctest -j16", 1.05)


def mixed_shares(folder: Path) -> None:
    percents = {f"small{n}": 25 for n in range(32)} | {f"whole{n}": 100 for n in range(8)}
    note = "echo $HIP_VISIBLE_DEVICES {} >> load"
    tests = {
        name: ["sh", "-c", f"{note.format(percent)}; sleep 0.5; {note.format(-percent)}"]
        for name, percent in percents.items()
    }
    needs = [{"tests": "small*", "share": "25%"}]
    inputs.gpu_config(folder, {"kind": "command", "tests": tests, "needs": needs}, gpus=2)
    (ours,) = race(folder, wavegate("run"), rounds=3)
    loads = Counter[str]()
    peak = 0
    for line in (folder / "load").read_text().splitlines():
        gpu, change = line.split()
        loads[gpu] += int(change)
        peak = max(peak, loads[gpu])
    ratio = ours.seconds / (0.5 * sum(percents.values()) / 100 / 2)
    figure = f"{ratio:.2f}x the bound, at most {peak}% of a GPU"
    is_met = ratio <= 1.2 and peak <= 100
    show("32 quarters and 8 whole GPUs", figure, "<= 1.2x", met=is_met)


def module_fixtures(folder: Path) -> None:
    (folder / "tests").mkdir()
    for number in range(8):
        (folder / "tests" / f"test_{number}.py").write_text(MODULE)
    inputs.config(folder, {"kind": "pytest", "binaries": "tests", "python": PYTHON})
    peer = Contender([PYTHON, "-m", "pytest", "-n2", "--dist=loadfile", "tests"])
    ours, xdist = race(folder, wavegate("run", "-j2"), peer, rounds=1)
    within("8 modules with a fixture of 2 s", ours, xdist, "pytest -n2", 1.2)


def few_failures(folder: Path) -> None:
    contenders = []
    for count, word in ((20_000, "pass"), (20_000, "fail"), (200_000, "fail")):
        own = folder / f"{word}{count}"
        names = (f"{word if n % 100 == 50 else 'pass'}_{n}" for n in range(count))
        inputs.config(own, {"kind": "gtest", "binaries": inputs.fixture(own, "gtest", names)})
        status = int(word == "fail")
        contenders.append(wavegate("run", f"--config={own}/wavegate.yml", status=status))
    green, red, large = race(folder, *contenders, rounds=3)
    within("20,000 cases, one in 100 failing", red, green, "a green run", 3)
    within("ten times as many", large, red, "20,000", 12)


def late_flake(folder: Path) -> None:
    names = [*(f"pass_{n}" for n in range(499)), "once"]
    for title, flags in (("", ["--blame-time=0s"]), (", with its cause sought", [])):
        own = folder / str(len(flags))
        program = inputs.fixture(own, "gtest", names)
        inputs.config(own, {"kind": "gtest", "binaries": program, "flaky": "warn"})
        run_once(Contender(["env", f"FAULT_TRACE={own}/trace", WAVEGATE, "run", *flags]), own)
        ratio = len((own / "trace").read_text().splitlines()) / len(names)
        figure = f"{ratio:.2f}x the executions"
        show(f"500 cases, the last of them flaky{title}", figure, "<= 1.1x", met=ratio <= 1.1)


def second_attempt(folder: Path) -> None:
    names = [*(f"sleep_5_{n}" for n in range(999)), "fail"]
    inputs.config(folder, {"kind": "gtest", "binaries": inputs.fixture(folder, "gtest", names)})
    run_once(wavegate("plan", "--out=plan.json"), folder)
    first = run_once(wavegate("run", "--plan=plan.json", status=1), folder)
    second = run_once(wavegate("run", "--plan=plan.json", "--failed", status=1), folder)
    within("a second attempt at one of 1,000 tests", second, first, "the first", 0.1)


def assertions(folder: Path) -> None:
    cases = "".join(ASSERTIONS.format(number) for number in range(4))
    header = "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n"
    (folder / "cases.cpp").write_text(header + cases)
    subprocess.run([os.environ.get("CXX", "c++"), "cases.cpp", "-ocases"], cwd=folder, check=True)
    program = str(folder / "cases")
    inputs.ctest_file(folder, ([f"many_{n}", program, f"many_{n}"] for n in range(4)))
    inputs.config(folder, {"kind": "ctest", "binaries": ".", "cases": True})
    ours, ctest = race(folder, wavegate("run"), Contender(["ctest"]), rounds=3)
    within("Catch2 cases of a million assertions", ours, ctest, "CTest", 1.1)


def empty_cases(folder: Path) -> None:
    program = inputs.fixture(folder, "gtest", (f"S{n // 100}.t{n}" for n in range(50_000)))
    inputs.config(folder, {"kind": "gtest", "binaries": program})
    script = '"$0" --gtest_list_tests --gtest_output=json:list.json && "$0"'
    ours, bare = race(folder, wavegate("run"), Contender(["sh", "-c", script, program]))
    within("50,000 empty GoogleTest cases", ours, bare, "the binary", 1.5)


def hangs(folder: Path) -> None:
    names = [f"hang_{n}" if n % 25 == 24 else f"pass_{n}" for n in range(100)]
    program = inputs.fixture(folder, "gtest", names)
    inputs.config(folder, {"kind": "gtest", "binaries": program, "timeout": "5s"})
    inputs.ctest_file(folder, ([name, program, f"--gtest_filter=*.{name}"] for name in names))
    peer = Contender(["ctest", "--timeout", "5"], CTEST_FAILED)
    ours, ctest = race(folder, wavegate("run", status=1), peer, rounds=1)
    within("100 tests, 4 of them hanging for 5 s", ours, ctest, "CTest", 1.2)
