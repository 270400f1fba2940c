"""pytest and piglit, under their kinds and under their own runners."""

import os
import shutil
from pathlib import Path

import inputs
from measure import Contender, race, run_once, wavegate, within

TOOLS = Path(os.environ.get("WAVEGATE_TOOLS", Path.home() / ".cache" / "wavegate-tools"))
PYTHON = str(TOOLS / "python-suites" / "bin" / "python")
PIGLIT = "/usr/lib/x86_64-linux-gnu/piglit"

PYOPENCL_FILES = ["test/test_wrapper.py", "test/test_clmath.py", "test/test_clrandom.py"]
PIGLIT_GROUPS = ["api@", "custom@", "program@build@", "program@execute@atomic_"]


def pytest(folder: Path) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    shutil.copytree(TOOLS / "python-suites" / "pyopencl" / "test", folder / "test")
    (folder / "empty").mkdir()
    for module in range(20):
        functions = (f"def test_{number}(): pass\n" for number in range(100))
        (folder / "empty" / f"test_{module}.py").write_text("".join(functions))
    for what, paths in (
        ("three files of pyopencl's tests", PYOPENCL_FILES),
        ("2,000 empty pytest tests", ["empty"]),
    ):
        inputs.config(folder, {"kind": "pytest", "binaries": paths, "python": PYTHON})
        peer = Contender([PYTHON, "-m", "pytest", *paths])
        # This fills the kernel cache, and Python's own.
        run_once(peer, folder)
        ours, alone = race(folder, wavegate("run"), peer)
        within(what, ours, alone, "pytest", 1.3)


def piglit(folder: Path) -> None:
    inputs.config(folder, {"kind": "piglit", "binaries": PIGLIT})
    filters = [f"--filter={group}*" for group in PIGLIT_GROUPS]
    includes = [f"--include-tests=^{group}" for group in PIGLIT_GROUPS]
    peer = Contender(["piglit", "run", "-1", "--overwrite", *includes, "cl", "results"])
    # This fills the kernel cache.
    run_once(peer, folder)
    # PoCL fails some of them.
    ours, own = race(folder, wavegate("run", *filters, status=1), peer, rounds=3)
    within("a sample of piglit's cl profile", ours, own, "piglit run", 1.15)
