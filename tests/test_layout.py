import ast
import subprocess
import sys

import pytest
from django.core.management import call_command

from tests.support.needs import ROOT

LAYERS = ["peerlens", "crowd", "inference", "grading", "venues", "jobs"]


def imported_packages(folder):
    found = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                found.add(node.module.partition(".")[0])
    assert found
    return found


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_run_downwards(layer):
    assert not imported_packages(layer) & set(LAYERS[: LAYERS.index(layer)])


@pytest.mark.parametrize("model", ["inference/pgpr", "inference/bopa"])
def test_the_models_know_nothing_of_django(model):
    assert not imported_packages(model) & {"django", "venues"}


def test_the_site_and_its_help_load_no_heavy_library(site):
    script = (
        "import sys, peerlens.cli, peerlens.wsgi, peerlens.urls; peerlens.cli.main();"
        "assert not {'torch', 'transformers', 'numba', 'matplotlib'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "--help"], env=site.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "import-grades" in done.stdout


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
