"""CTest trees, under `kind: ctest` and under `ctest` itself."""

import subprocess
from pathlib import Path

import inputs
from measure import ROOT, Contender, faster, race, run_once, wavegate, within

# Catch2's own module writes the entries, as it does for any project.
DISCOVERING = """
cmake_minimum_required(VERSION 3.20)
project(bench C)
enable_testing()
add_executable(cases main.c)
add_custom_command(TARGET cases POST_BUILD COMMAND cp "${PROGRAM}" cases)
find_package(Catch2 REQUIRED)
include(Catch)
catch_discover_tests(cases)
"""


def discovered(folder: Path) -> None:
    program = ROOT / "build" / "examples" / "bench" / "cases"
    (folder / "CMakeLists.txt").write_text(DISCOVERING)
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    for command in (["-S.", "-Bbuild", f"-DPROGRAM={program}"], ["--build", "build"]):
        subprocess.run(["cmake", *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    inputs.config(folder, {"kind": "ctest", "binaries": "build", "cases": True})
    # This fills the kernel cache.
    run_once(Contender([str(program)]), folder)
    peer = Contender(["ctest", "--test-dir", "build", "--no-tests=error"])
    ours, ctest = race(folder, wavegate("run"), peer, rounds=3)
    faster("200 discovered Catch2 cases on PoCL", ours, ctest, "CTest", 60)
    run_once(wavegate("history", "record", "--history", "history.db"), folder)
    ours, ctest = race(folder, wavegate("run", "--history", "history.db"), peer, rounds=3)
    faster("The same, with history", ours, ctest, "CTest", 60)


def plain_tree(folder: Path) -> None:
    inputs.config(folder, {"kind": "ctest", "binaries": "."})
    trivial = [[f"t{n}", "/bin/true"] for n in range(2000)]
    sleeping = [[f"t{n}", "sleep", "0.1"] for n in range(200)]
    for what, tests, jobs in (
        ("a tree of 2,000 trivial commands", trivial, "-j2"),
        ("a tree of 200 commands of 0.1 s", sleeping, "-j8"),
    ):
        inputs.ctest_file(folder, tests)
        ours, ctest = race(folder, wavegate("run", jobs), Contender(["ctest", jobs]))
        within(what, ours, ctest, f"ctest {jobs}", 1.15)
