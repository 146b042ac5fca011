"""`peerlens assess` on real reviews, and without a network."""

import socket

import numpy as np
from django.core.management import call_command

from benchmarks.pgpr_data import rows
from tests.inference.assessment.venues import exported
from tests.support.needs import ROOT
from venues.services import get_venue


def test_without_a_network_assess_says_so_and_carries_on(site, tmp_path):
    site.run("import", "example", ROOT / "examples" / "reviews.csv", "--accept-from", 6)
    with socket.socket() as hub:  # Bound but not listening, so every connection is refused.
        hub.bind(("127.0.0.1", 0))
        site.env |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        done = site.run("assess", "example")
    assert "no network" in done.stderr
    assert "Retrying" not in done.stderr
    assert "Assessed from the scores and counted features" in done.stdout


def test_conformity_reaches_the_papers_accuracy_on_iclr_2018(db, shared, capfd):
    for year in ("iclr2017", "iclr2018"):
        folder = shared / "data" / year
        call_command("import", year, folder / "papers.csv", folder / "reviews.csv", "--accept-from", "6")
    call_command("import_grades", year, folder / "grades.csv")
    call_command("assess", year, "--history", "iclr2017", "--encoder", "none")
    assert "carry no signal" in capfd.readouterr().err

    accepted = {row["paper_id"]: row["decision"].startswith("Accept") for row in rows(folder / "papers.csv")}
    pool = {row["review_id"] for row in rows(folder / "pool.csv")}
    right = [
        (row["conformity"] > 0.5) == ((row["score"] >= 6) == accepted[row["paper_id"]])
        for row in exported(get_venue(year)).values()
        if row["review_id"] in pool
    ]
    assert len(right) == 1072
    assert np.mean(right) >= 0.78
