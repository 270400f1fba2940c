"""Which of pytest's tests must share a process, and what tells a function's instances apart."""

from __future__ import annotations

import re
from collections import defaultdict
from enum import Enum
from hashlib import sha256
from pathlib import PurePath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    import pytest

# By these, pytest-dependency, pytest-depends, pytest-order and pytest's own recipe link tests.
LINKING_MARKERS = {"dependency", "depends", "order", "incremental"}

SCALARS = (type(None), int, float, complex, str, bytes, range, slice, PurePath, Enum)

# A tie is a sort and a name. Tests that have one in common are in one bundle.
EVERYTHING = ("session", "")
ACROSS_MODULES = ("linked", "")


def without_parameters(nodeid: str) -> str:
    path, separator, rest = nodeid.partition("::")
    return path + separator + rest.partition("[")[0]


def numbered_parameters(item: pytest.Item) -> dict[str, object]:
    """Those that its id gives only by their position, as in `shape3`."""
    callspec = getattr(item, "callspec", None)
    if callspec is None:
        return {}
    numbered = {part.rstrip("0123456789") for part in callspec.id.split("-") if part[-1:].isdigit()}
    return {
        name: value
        for name, value in callspec.params.items()
        if name.rstrip("0123456789") in numbered
    }


def is_plain(value: object) -> bool:
    """Whether its `repr` says all that there is to it."""
    if isinstance(value, dict):
        return all(map(is_plain, value.items()))
    if isinstance(value, (tuple, list, set, frozenset)):
        return all(map(is_plain, value))
    return isinstance(value, SCALARS)


def parameter_key(item: pytest.Item) -> str | None:
    """The same in every process, in whatever order the parameters come there."""
    numbered = numbered_parameters(item)
    if not numbered or not is_plain(numbered):
        return None
    names = "|".join(map(re.escape, numbered))
    rest_of_id = re.sub(rf"\b({names})\d+\b", "", item.nodeid)
    return sha256(ascii((rest_of_id, numbered)).encode()).hexdigest()[:16]


def may_mean_another_object(item: pytest.Item) -> bool:
    """Whether its id, in another process, could stand for another of its function's parameters."""
    return not is_plain(numbered_parameters(item)) or " at 0x" in item.nodeid


def coverage_options(config: pytest.Config) -> Namespace | None:
    """pytest-cov's, if it is to fail the run under some coverage."""
    plugin = config.pluginmanager.get_plugin("_cov")
    options: Namespace | None = getattr(plugin, "options", None)
    is_on = getattr(options, "cov_fail_under", None) and not getattr(options, "no_cov", False)
    return options if is_on else None


def file_of(nodeid: str) -> str:
    return nodeid.partition("::")[0]


def shared_set_up(item: pytest.Item) -> str | None:
    """The module or class whose fixtures it shares. Any process needs the wider ones."""
    definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    scopes = {overrides[-1].scope for overrides in definitions.values() if overrides}
    if "module" in scopes:
        return file_of(item.nodeid)
    if "class" in scopes:
        return without_parameters(item.nodeid).rpartition("::")[0]
    return None


class Links:
    """The modules in which markers link tests. Any of their tests may be what another needs."""

    def __init__(self, items: list[pytest.Item]) -> None:
        self.modules: set[str] = set()
        self.cross_modules = False
        for item in items:
            for marker in item.iter_markers():
                if marker.name in LINKING_MARKERS:
                    self.modules.add(file_of(item.nodeid))
                    self.add(marker)

    def add(self, marker: pytest.Mark) -> None:
        files = re.findall(r"[\w./-]+\.py(?=::)", repr(marker.kwargs))
        self.modules.update(files)
        is_wide = marker.kwargs.get("scope") in ("session", "package") or marker.name == "order"
        self.cross_modules |= bool(files) or is_wide


def ties(item: pytest.Item, links: Links) -> Iterator[tuple[str, str]]:
    """Those by which it needs other tests, or they need it."""
    module = file_of(item.nodeid)
    if coverage_options(item.config) is not None:
        yield EVERYTHING
    if module in links.modules:
        yield ACROSS_MODULES if links.cross_modules else ("module", module)
    for marker in item.iter_markers("xdist_group"):
        yield ("group", str(marker.args[0] if marker.args else marker.kwargs.get("name")))
    if item.config.option.wavegate_dist == "loadfile":
        yield ("module", module)
    if item.config.option.wavegate_dist == "loadscope":
        yield ("scope", without_parameters(item.nodeid).rpartition("::")[0])


def bundles(session: pytest.Session) -> list[dict[str, object] | None]:
    """For each of its items, wavegate's `Bundle`."""
    items = session.items
    leaders = list(range(len(items)))

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = leaders[leaders[position]]
            position = leaders[position]
        return position

    links = Links(items)
    unstable = {without_parameters(item.nodeid) for item in items if may_mean_another_object(item)}
    first_with: dict[tuple[str, str], int] = {}
    needing = []
    for position, item in enumerate(items):
        own = list(ties(item, links))
        if own:
            needing.append(position)
        if without_parameters(item.nodeid) in unstable:
            own.append(("function", without_parameters(item.nodeid)))
        for tie in own:
            leaders[leader(position)] = leader(first_with.setdefault(tie, position))

    sizes: defaultdict[int, int] = defaultdict(int)
    for position in range(len(items)):
        sizes[leader(position)] += 1
    needed = set(map(leader, needing))
    return [
        {"number": number, "is_for_completeness": number not in needed}
        if sizes[number] > 1
        else None
        for number in map(leader, range(len(items)))
    ]
