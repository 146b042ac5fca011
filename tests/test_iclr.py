"""The command line on real reviews. The data's sources are credited in docs/figures.md."""

import csv
import io
from collections import defaultdict
from statistics import fmean

import pytest

REVIEWS_OUT = (
    "review_id,paper_id,score,p_agrees,entropy,conformity,conformity_sd,quality,quality_sd,n_grades,flags"
)
RANKING_OUT = "paper_id,rank,mean_rank,rank_lo,rank_hi,p_accept,mean_score,n_reviews,ess,rhat"
GRADERS_OUT = "grader_id,n_grades,bias,bias_sd,reliability,reliability_sd"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.long
def test_conformity_predicts_agreement_with_the_decision_as_well_as_the_mean_score(site, shared):
    data = shared / "data"
    for year in ("iclr2017", "iclr2018"):
        site.run("import", year, data / year / "papers.csv", data / year / "reviews.csv", "--accept-from", 6)
    assert (
        "27. The last row of each counts"
        in site.run("import-grades", "iclr2018", data / "iclr2018/grades.csv").stdout
    )
    assert (
        "carry no signal"
        in site.run("assess", "iclr2018", "--history", "iclr2017", "--encoder", "none").stderr
    )
    site.run("rank", "iclr2018", "--slots", 336, "--method", "bopa")
    reviews, ranking, graders = (
        site.run("export", "iclr2018", name).stdout for name in ("reviews", "ranking", "graders")
    )

    assert reviews.startswith(REVIEWS_OUT)
    assert ranking.startswith(RANKING_OUT)
    assert graders.startswith(GRADERS_OUT)
    accepted = {
        row["paper_id"]: row["decision"].startswith("Accept")
        for row in rows((data / "iclr2018/papers.csv").read_text())
    }
    pool = {row["review_id"] for row in rows((data / "iclr2018/pool.csv").read_text())}
    right = [
        (float(row["conformity"]) > 0.5) == ((float(row["score"]) >= 6) == accepted[row["paper_id"]])
        for row in rows(reviews)
        if row["review_id"] in pool
    ]
    assert len(right) == len(pool)
    scores = defaultdict(list)
    for row in rows(reviews):
        scores[row["paper_id"]].append(float(row["score"]))
    by_the_rule = [
        (fmean(scores[row["paper_id"]]) >= 6) == accepted[row["paper_id"]]
        for row in rows(reviews)
        if row["review_id"] in pool
    ]
    assert fmean(by_the_rule) == pytest.approx(0.808, abs=0.001)
    assert fmean(right) >= fmean(by_the_rule)
    assert round(sum(float(row["p_accept"] or 0) for row in rows(ranking))) == 336
