"""Generates what the benchmarks work on."""

import hashlib
import json
import random
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from measure import ROOT, WAVEGATE


def config(folder: Path, suite: Mapping[str, object]) -> None:
    """JSON is YAML."""
    whole = {"runners": {"cpu_linux": None}, "suites": {"bench": suite}}
    folder.mkdir(exist_ok=True)
    (folder / "wavegate.yml").write_text(json.dumps(whole, indent=1))


def gpu_config(folder: Path, suite: Mapping[str, object], gpus: int = 8) -> None:
    """A script stands in for rocminfo, and every process of the fixtures takes 0.3 s to start."""
    agent = "*******\nAgent {0}\n*******\n  Name: gfx942\n  Uuid: GPU-{0}\n  Device Type: GPU\n"
    agents = "".join(agent.format(number) for number in range(1, gpus + 1))
    tool = folder / "tools" / "rocminfo"
    tool.parent.mkdir(parents=True, exist_ok=True)
    tool.write_text(f"#!/bin/sh\necho '{agents}'\n")
    tool.chmod(0o755)
    env = {"PATH": f"{tool.parent}:${{PATH}}", "FAULT_START_UP": "slow"}
    whole = {"runners": {"amd_linux": {"gpus": gpus, "env": env}}, "suites": {"bench": suite}}
    (folder / "wavegate.yml").write_text(json.dumps(whole, indent=1))


def ctest_file(folder: Path, tests: Iterable[Sequence[str]]) -> None:
    """Each test is its name, its program and any arguments."""
    lines = ("add_test(" + " ".join(f'"{word}"' for word in test) + ")\n" for test in tests)
    (folder / "CTestTestfile.cmake").write_text("".join(lines))


def fixture(folder: Path, name: str, tests: Iterable[str], called: str = "") -> str:
    program = folder / (called or name)
    folder.mkdir(exist_ok=True)
    program.symlink_to(ROOT / "build" / "fixtures" / name)
    program.with_suffix(".cases").write_text("".join(f"{test}\n" for test in tests))
    return str(program)


def manifests(folder: Path, entries: int) -> None:
    """HIP groups of 1,000 entries, every tenth of them disabled somewhere."""
    folder.mkdir()
    plain = "  Unit_{0}: *level_2\n"
    disabled = "  Unit_{0}:\n    <<: *level_1\n    disabled: [amd_windows]\n    tags: [slow]\n"
    for first in range(0, entries, 1000):
        numbers = range(first, first + 1000)
        body = "".join((plain if number % 10 else disabled).format(number) for number in numbers)
        (folder / f"group{first}.yaml").write_text(f"group{first}:\n{body}")


def results(folder: Path, durations: Mapping[str, float], shards: int) -> None:
    """A plan, and the journals of a run in which only tests named as failing did."""
    config(folder, {"kind": "gtest", "binaries": "tests"})
    command = [WAVEGATE, "plan", f"--shards={shards}", "--out=wavegate-results/plan.json"]
    plan = json.loads(subprocess.check_output([*command, "--format=json"], cwd=folder))
    where = {"suite": "bench", "binary": "tests"}
    listed = json.dumps({"listed": {**where, "tests": [{"name": name} for name in durations]}})
    attempts: list[list[str]] = [[] for _ in range(shards)]
    homes: list[int] = []
    for name, seconds in durations.items():
        attempt = {**where, "name": name, "outcome": "passed", "duration_s": seconds}
        attempt |= {"at_s": 0, "process": 1, "worker": 0, "alone": False, "devices": ["0"]}
        shard = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) % shards
        homes.append(shard)
        for each in failed(attempt) if ".fail" in name else [attempt]:
            attempts[shard].append(json.dumps({"attempt": each}))
    runs = {"kind": "case", "disposition": {"runs": {}}}
    resolutions = [{"shards": [index + 1], **runs} for index in range(shards)]
    resolved = json.dumps({"resolved": {**where, "resolutions": resolutions, "nodes": [homes]}})
    for index, own in enumerate(attempts, 1):
        header = {"format": 3, "plan": plan["id"], "runner": "cpu_linux", "attempt": 1, "time": 1}
        lines = [
            json.dumps({"started": {**header, "shard": f"{index}/{shards}"}}),
            listed,
            resolved,
            json.dumps({"scheduled": {"tests": homes.count(index - 1), "workers": 1}}),
            *own,
            json.dumps({"ended": {"process": 1, "ending": "well"}}),
            json.dumps({"finished": {"stopped": None}}),
        ]
        shard_folder = folder / "wavegate-results" / str(index)
        shard_folder.mkdir()
        (shard_folder / "events.jsonl").write_text("\n".join(lines) + "\n")


def failed(attempt: Mapping[str, object]) -> list[dict[str, object]]:
    """In company and alone, with as much output as a journal keeps."""
    output = "".join(f"result[{n}] is {n}.25, not {n}.5\n" for n in range(140))
    detail = {"message": output[:500], "output": output, "reproduce": f"./tests {attempt['name']}"}
    failure = {**attempt, "outcome": "failed", "detail": detail}
    return [failure, {**failure, "alone": True}]


def kernel_trace(path: Path, rows: int) -> None:
    """In rocprofv3's 22-column form, with 50 kernels."""
    header = (
        "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name "
        "Correlation_Id Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count "
        "Accum_VGPR_Count SGPR_Count Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z "
        "Grid_Size_X Grid_Size_Y Grid_Size_Z"
    )
    chance = random.Random(1)
    with path.open("w") as file:
        file.write(",".join(f'"{column}"' for column in header.split()) + "\n")
        for row in range(rows):
            kernel, start = row % 50, 1_500_000_000_000_001 + row * 20_000
            file.write(
                f'"KERNEL_DISPATCH","Agent 4",1,1,8343,{row},{kernel},'
                f'"void kernel_{kernel}<float>(float*, float const*, int)",{row},'
                f"{start},{start + chance.getrandbits(14)},0,0,8,0,16,64,1,1,1024,1024,1\n"
            )
