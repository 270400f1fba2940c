"""Times whole processes against each other, and prints each result beside its target."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WAVEGATE = str(ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "wavegate")
CTEST_FAILED = 8


@dataclass(frozen=True)
class Contender:
    """A command, and the exit status that shows that it did the work."""

    command: list[str]
    status: int = 0


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float


def wavegate(*args: str, status: int = 0) -> Contender:
    return Contender([WAVEGATE, *args], status)


def run_once(contender: Contender, folder: Path) -> Result:
    """Peak memory is that of the largest process in the tree."""
    peak = folder / "peak"
    with (folder / "output").open("wb") as output:
        began = time.perf_counter()
        # GNU time, because a child of this script would start out counted at the script's size.
        status = subprocess.call(
            ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak}", *contender.command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        seconds = time.perf_counter() - began
    if status != contender.status:
        said = (folder / "output").read_text(errors="replace")[-2000:]
        raise RuntimeError(f"{contender.command} exited {status}:\n{said}")
    return Result(seconds, int(peak.read_text()) / 1024)


def race(folder: Path, *contenders: Contender, rounds: int = 5) -> list[Result]:
    """Medians of interleaved runs, so that a change in the machine's load falls on all alike."""
    runs = [[run_once(contender, folder) for contender in contenders] for _ in range(rounds)]
    return [
        Result(
            statistics.median(result.seconds for result in results),
            statistics.median(result.megabytes for result in results),
        )
        for results in zip(*runs, strict=True)
    ]


def show(what: str, figure: str, target: str, *, met: bool) -> None:
    print(f"{what:44}{figure:44}{target:12}{'met' if met else 'MISSED'}", flush=True)


def faster(what: str, ours: Result, peer: Result, name: str, least: float) -> None:
    ratio = peer.seconds / ours.seconds
    figure = f"{ratio:.2f}x {name} ({ours.seconds:.3f} s, {peer.seconds:.2f} s)"
    show(what, figure, f">= {least:g}x", met=ratio >= least)


def within(what: str, ours: Result, peer: Result, name: str, most: float) -> None:
    ratio = ours.seconds / peer.seconds
    figure = f"{ratio:.2f}x {name}'s time ({ours.seconds:.3f} s, {peer.seconds:.3f} s)"
    show(what, figure, f"<= {most:g}x", met=ratio <= most)


def under(what: str, ours: Result, most: int) -> None:
    show(what, f"{ours.megabytes:.0f} MB resident", f"< {most} MB", met=ours.megabytes < most)


def smaller(what: str, file: Path, most: int) -> None:
    megabytes = file.stat().st_size / 1e6
    show(what, f"{megabytes:.2f} MB", f"< {most} MB", met=megabytes < most)
