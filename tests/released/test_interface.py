"""A program that was written against an earlier release keeps working."""

import subprocess
import sys
from pathlib import Path

import pytest

from moved.table import MOVED
from tests.released import interface

LISTS = sorted(Path(__file__).parent.glob("*/interface.txt"))
each_release = pytest.mark.parametrize("kept", LISTS, ids=lambda path: path.parent.name)


def lines(kept, kind):
    found = [line for line in kept.read_text().splitlines() if line.startswith(f"{kind} ")]
    assert len(found) > 100
    return found


def takes_the_same_calls(then, now):
    def by_position(words):
        stars = [place for place, word in enumerate(words) if word.startswith("*")]
        return [word.rstrip("=") for word in words[: min(stars, default=None)]]

    return (
        by_position(now)[: len(by_position(then))] == by_position(then)
        and all(word in now or f"{word}=" in now for word in then if word != "*")
        and all(word in then for word in now if not word.startswith("*") and not word.endswith("="))
    )


@pytest.mark.parametrize(
    ("then", "now", "same"),
    [
        ("a b=", "a b= c= * d=", True),
        ("a * b", "a= * b=", True),
        ("a b", "b a", False),
        ("a b=", "a b", False),
        ("a", "a b", False),
        ("a * b=", "a", False),
    ],
)
def test_the_comparison_of_parameters(then, now, same):
    assert takes_the_same_calls(then.split(), now.split()) == same


@each_release
def test_every_name_imports_and_takes_its_arguments(kept):
    broken = []
    for _, path, *then in map(str.split, lines(kept, "name")):
        try:
            now = interface.parameters(interface.find(path))
        except (ImportError, AttributeError):
            broken.append(f"{path} is gone")
        else:
            if not takes_the_same_calls(then, now):
                broken.append(f"{path} took {then} and takes {now}")
    assert not broken, "\n".join(broken)


@each_release
def test_every_flag_and_route_is_still_there(kept):
    assert not {*lines(kept, "flag"), *lines(kept, "route")} - {*interface.flags(), *interface.routes()}


def test_each_way_of_importing_an_old_name_gives_the_new_object():
    import inference.attention.flags
    from inference.exports import catalog

    from desk.exports.catalog import write_export
    from inference.flags.selectors import visible_flags
    from inference.models.attention import Flag
    from venues import bulk

    everything = {}
    exec("from inference.attention.flags import *", everything)
    assert inference.attention.flags.visible_flags is everything["visible_flags"] is visible_flags
    assert catalog.write_export is write_export
    assert bulk.batches is bulk.chunks
    assert Flag(kind="weak").tone == "bad"
    with pytest.raises(ImportError):
        from inference.attention import nothing  # noqa: F401


def test_an_old_name_imports_first_thing_in_a_program():
    script = "from venues.importers.cells import squash; from inference.pgpr.provenance import paper_marks"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_the_table_holds_only_released_names():
    released = {line.split()[1] for kept in LISTS for line in lines(kept, "name")}
    modules = {name.partition(":")[0] for name in released}
    packages = {module.rsplit(".", cut)[0] for module in modules for cut in range(4)}
    assert not [old for old in MOVED if old not in released | packages and "." not in old.partition(":")[2]]
