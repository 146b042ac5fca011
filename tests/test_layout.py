import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import count

import pytest
from django.core.management import call_command

from moved.finder import new_module_name
from moved.table import MOVED
from tests.support.needs import ROOT

LAYERS = ["peerlens", "sync", "desk", "crowd", "inference", "grading", "venues", "jobs", "moved"]


def imports_of(path):
    """All that a file imports, inside functions too, as tuples of names."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ((*node.module.split("."), alias.name) for alias in node.names)


def imported_packages(folder):
    found = {name[0] for path in (ROOT / folder).rglob("*.py") for name in imports_of(path)}
    assert found
    return found


def check_for_circles(root, packages):
    """Each folder's files and subfolders must have an order in which imports run only one way."""
    files = {
        path.relative_to(root).with_suffix("").parts: path
        for name in packages
        for path in (root / name).rglob("*.py")
    }
    graph = defaultdict(set)
    for source, path in files.items():
        for name in imports_of(path):
            candidates = name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__")
            target = next((each for each in candidates if each in files), source)
            if target != source:
                depth = next(n for n in count(1) if source[:n] != target[:n])
                graph[source[:depth]].add(target[:depth])
    TopologicalSorter(graph).prepare()


def test_no_files_or_folders_import_each_other():
    check_for_circles(ROOT, LAYERS)


def test_a_circle_through_a_folder_is_found(tmp_path):
    (tmp_path / "app/inner").mkdir(parents=True)
    (tmp_path / "app/inner/first.py").write_text("from app.outer import thing")
    (tmp_path / "app/inner/second.py").write_text("")
    (tmp_path / "app/outer.py").write_text("def late():\n    from app.inner import second")
    with pytest.raises(CycleError):
        check_for_circles(tmp_path, ["app"])


def test_the_source_uses_no_name_that_has_moved():
    used = {name for layer in LAYERS for path in (ROOT / layer).rglob("*.py") for name in imports_of(path)}
    assert not [
        name
        for name in used
        if new_module_name(".".join(name)) or f"{'.'.join(name[:-1])}:{name[-1]}" in MOVED
    ]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_run_downwards(layer):
    assert not imported_packages(layer) & set(LAYERS[: LAYERS.index(layer)])


@pytest.mark.parametrize(
    "model", ["inference/pgpr", "inference/bopa", "inference/reader", "inference/concern"]
)
def test_the_models_know_nothing_of_django(model):
    assert not imported_packages(model) & {"django", "venues"}


def test_the_site_and_its_help_load_no_heavy_library(site):
    script = (
        "import sys, peerlens.cli, peerlens.wsgi, peerlens.urls; peerlens.cli.main();"
        "heavy = {'torch', 'transformers', 'numba', 'matplotlib', 'sklearn',"
        "'scipy.stats', 'scipy.optimize'};"
        "assert not heavy & set(sys.modules), heavy & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "--help"], env=site.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "import-grades" in done.stdout


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
