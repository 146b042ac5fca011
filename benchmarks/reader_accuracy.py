"""The reader on ICLR 2019 and the public labelled sets: the whole model, and the screen alone.

`--strongest 50` and `--of-each-kind 20` also print findings on ICLR 2019, to be read as a chair would.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import f1_score

from benchmarks.reader_data import OWN, Venue, disapere_role, iclr_venue, plant
from inference.metrics import auc
from inference.reader.judging import judge_alone
from inference.reader.reading import Reader
from inference.reader.results import KINDS, ROLES, Judgement, Levels, Reading
from training.reader import data
from training.reader.variants import learner_grammar

Figures = Iterator[tuple[str, str]]
MODELS = {"whole": "Whole model", "screen": "Screen alone"}
FOUR_LEVELS = Levels((1.0, 2.0, 3.0, 4.0), ("D", "C", "B", "A"), 2.5)
LOW_CONFIDENCE = (
    "I am not an expert in this area, so my confidence is low.",
    "This topic is a little outside my field, and I may have missed related work.",
    "I read the paper carefully, but I did not verify every proof.",
)


def has(judgements: list[Judgement], *kinds: str) -> np.ndarray:
    return np.array([any(found.kind in kinds for found in each.findings) for each in judgements])


def concerns(judgements: list[Judgement]) -> np.ndarray:
    return np.array([each.concern for each in judgements], float)


def roles(reader: Reader) -> Figures:
    """Each review's sentences are joined by spaces. Each takes the role of the span that covers most."""
    reviews = defaultdict(list)
    for row in data.rows(data.DATA / "labelled/disapere/units.csv"):
        reviews[row["review_id"]].append(row)
    texts = [" ".join(row["text"] for row in each) for each in reviews.values()]
    truth, found = [], []
    for units, reading in zip(reviews.values(), reader.read(texts), strict=True):
        for row, end in zip(units, accumulate(len(row["text"]) + 1 for row in units), strict=True):
            overlap = np.diff(reading.spans.clip(end - len(row["text"]) - 1, end)).ravel()
            truth.append(disapere_role(row))
            found.append(ROLES[reading.roles[overlap.argmax()]] if overlap.any() else "other")
    each = f1_score(truth, found, labels=ROLES, average=None)
    yield "Roles on DISAPERE, macro F1", f"{each.mean():.3f}"
    yield f"  F1 of {', '.join(ROLES)}", " ".join(f"{value:.2f}" for value in each)


def blind_labels(venue: Venue, judged: list[Judgement], which: str = "blind") -> Figures:
    labels = {row["review_id"]: row["poor"] == "1" for row in data.rows(OWN / f"reader_{which}_labels.tsv")}
    places = np.flatnonzero(np.isin(venue.ids, list(labels)))
    poor, judged = np.array([labels[key] for key in venue.ids[places]]), [judged[index] for index in places]
    length = np.array([len(venue.texts[index].split()) for index in places])
    flagged = has(judged, *(kind for kind in KINDS if kind != "escalate"))
    yield f"Concern, AUC ({poor.sum()} poor of {len(poor)})", f"{auc(concerns(judged), poor):.3f}"
    yield "  length alone", f"{auc(-length, poor):.3f}"
    yield "  poor reviews that are flagged", f"{flagged[poor].mean():.0%}"
    yield "  flagged reviews that are poor", f"{poor[flagged].mean():.0%} of {flagged.sum()}"


def untouched(venue: Venue, judged: list[Judgement]) -> Figures:
    yield "Untouched reviews flagged", f"{has(judged, *KINDS).mean():.1%}"
    for kind in KINDS:
        yield f"  {kind}", f"{has(judged, kind).mean():.2%}"
    suggested = np.array([[each.text_score, each.text_low, each.text_high] for each in judged], float)
    inside = (suggested[:, 1] <= venue.scores) & (venue.scores <= suggested[:, 2])
    yield "Score from text, Spearman", f"{spearmanr(suggested[:, 0], venue.scores, nan_policy='omit')[0]:.3f}"
    yield "  scores inside the range shown", f"{inside.mean():.0%}"


def swaps(venue: Venue, readings: list[Reading], count: int, seed: int) -> dict[str, np.ndarray]:
    """`count` scores of 3 or less become 8 or more, or the reverse; as many reviews change papers."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(readings))
    flipped = order[(venue.scores[order] <= 3) | (venue.scores[order] >= 8)][:count]
    moved = order[~np.isin(order, flipped)][: max(count, 2)]
    scores, papers = venue.scores.copy(), venue.papers.copy()
    scores[flipped], papers[moved] = 11 - scores[flipped], np.roll(papers[moved], 1)
    rest = np.setdiff1d(order, [*flipped, *moved])
    judged = replace(venue, scores=scores, papers=papers).judge(readings)
    coarse = np.digitize(scores, [3.5, 5.5, 7.5]) + 1.0
    on_four = has(replace(venue, scores=coarse, levels=FOUR_LEVELS).judge(readings), "mismatch")
    return {
        "swapped extreme scores flagged mismatch": has(judged, "mismatch")[flipped],
        "the same on a scale of A to D": on_four[flipped],
        "swapped reviews flagged off_topic": has(judged, "off_topic")[
            moved[papers[moved] != venue.papers[moved]]
        ],
        "other reviews flagged mismatch": has(judged, "mismatch")[rest],
        "other reviews flagged mismatch, A to D": on_four[rest],
        "other reviews flagged off_topic": has(judged, "off_topic")[rest],
        "other reviews flagged at all": has(judged, *KINDS)[rest],
    }


def whole_and_small_venues(venue: Venue, readings: list[Reading]) -> Figures:
    for name, found in swaps(venue, readings, 150, seed=0).items():
        yield f"Whole venue: {name}", f"{found.mean():.1%}"
    trials, pairs = [], []
    for seed, papers in enumerate(
        np.random.default_rng(0).permutation(np.unique(venue.papers))[:1000].reshape(-1, 10)
    ):
        kept = np.flatnonzero(np.isin(venue.papers, papers))
        small, read = venue.part(kept), [readings[index] for index in kept]
        trials.append(swaps(small, read, 1, seed))
        pairs += zip((each.text_score for each in small.judge(read)), small.scores, strict=True)
    for name in trials[0]:
        yield f"Venues of 30: {name}", f"{np.concatenate([trial[name] for trial in trials]).mean():.1%}"
    yield (
        "Venues of 30: score from text, Spearman",
        f"{spearmanr(np.array(pairs, float), nan_policy='omit')[0]:.3f}",
    )


def found_when_planted(reader: Reader, passages: list[str], kind: str, hosts: list[str]) -> np.ndarray:
    """Only a finding of the right kind that overlaps the passage counts."""
    rng = np.random.default_rng(0)
    texts, spans = zip(*(plant(each, hosts[rng.integers(len(hosts))], rng) for each in passages), strict=True)
    return np.array(
        [
            any(f.kind == kind and f.span and f.span[0] < end and start < f.span[1] for f in reading.findings)
            for reading, (start, end) in zip(reader.read(texts), spans, strict=True)
        ]
    )


def planted(reader: Reader, venue: Venue, which: str = "test") -> Figures:
    """Without the few passages that the training sentences' writer also happened on."""
    passages, seen = defaultdict(list), {_letters(each.text) for each in data.written()}
    for row in data.rows(OWN / f"reader_{which}_passages.tsv"):
        if _letters(row["sentence"]) not in seen:
            passages[row["label"]].append(row["sentence"])
    for kind, each in sorted(passages.items()):
        yield (
            f"Planted {kind} ({len(each)})",
            f"{found_when_planted(reader, each, kind, venue.texts).mean():.0%}",
        )


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def impolite(reader: Reader, venue: Venue) -> Figures:
    """Without the sentences that occur in the training data."""
    seen = _letters(" ".join(review.text for review in data.reviews().values()))
    written = {_letters(each.text) for each in data.written()}
    units = data.rows(data.DATA / "labelled/politepeer/units.csv")
    worst = [row["text"].strip() for row in units if float(row["politeness"]) == 1]
    worst = [text for text in worst if _letters(text) not in seen and _letters(text) not in written]
    found = found_when_planted(reader, worst, "tone", venue.texts)
    yield f"Planted from PolitePEER's highly impolite ({len(worst)})", f"{found.mean():.0%}"


def rated_by_people(reader: Reader) -> Figures:
    units = data.rows(data.DATA / "rottenreviews/reviews.csv")
    quality = [float(row["overall_quality"]) for row in units]
    judged = [judge_alone(each, None, None) for each in reader.read([row["text"] for row in units])]
    yield (
        "RottenReviews, Spearman of quality with low concern",
        f"{-spearmanr(concerns(judged), quality, nan_policy='omit')[0]:.3f}",
    )
    yield "  length alone", f"{spearmanr([len(row['text'].split()) for row in units], quality)[0]:.3f}"


def fairness(reader: Reader, venue: Venue, readings: list[Reading], judged: list[Judgement]) -> Figures:
    """On 300 reviews of under 380 words, where concern has room to move."""
    rng = np.random.default_rng(0)
    short = [i for i in rng.permutation(len(readings)) if len(venue.texts[i].split()) < 380][:300]

    def alone(read: list[Reading]) -> list[Judgement]:
        return [judge_alone(each, venue.scores[i], venue.levels) for i, each in zip(short, read, strict=True)]

    def summary_by_others(index: int) -> str:
        """The first two sentences of the paper's other reviews, which nearly always summarise it."""
        others = [i for i in np.flatnonzero(venue.papers == venue.papers[index]) if i != index]
        spans = [(i, span) for i in others for span in readings[i].spans[:2]]
        return " ".join(venue.texts[i][start:end] for i, (start, end) in spans)

    changes = {
        "summary added": [f"{summary_by_others(i)}\n\n{venue.texts[i]}" for i in short],
        "a learner's grammar (simulated)": [learner_grammar(venue.texts[i], rng) for i in short],
        "low confidence stated": [f"{LOW_CONFIDENCE[i % 3]}\n\n{venue.texts[i]}" for i in short],
    }
    before = alone([readings[i] for i in short])
    yield (
        "Fairness: mean concern, and share flagged",
        f"{np.nanmean(concerns(before)):.3f}, {has(before, *KINDS).mean():.0%}",
    )
    for name, texts in changes.items():
        after = alone(reader.read(texts))
        yield f"  with {name}", f"{np.nanmean(concerns(after)):.3f}, {has(after, *KINDS).mean():.0%}"

    # The same reviews again, after their co-reviewers have all moved to the far side of the scale.
    lone = {venue.papers[i]: i for i in short}
    scores = venue.scores.copy()
    for paper, index in list(lone.items())[:100]:
        scores[venue.papers == paper] = 3 if venue.scores[index] > 5.5 else 8
        scores[index] = venue.scores[index]
    dissenters = list(lone.values())[:100]
    was, now = (
        np.nanmean(concerns(each)[dissenters])
        for each in (judged, replace(venue, scores=scores).judge(readings))
    )
    yield "  100 reviews, before and after they become dissent", f"{was:.3f}, {now:.3f}"


def print_findings(venue: Venue, judged: list[Judgement], strongest: int, of_each_kind: int) -> None:
    found = [(finding, index) for index, each in enumerate(judged) for finding in each.findings]
    chosen = sorted(found, key=lambda pair: -pair[0].strength)[:strongest]
    shuffled = [found[index] for index in np.random.default_rng(0).permutation(len(found))]
    for kind in KINDS:
        chosen += [pair for pair in shuffled if pair[0].kind == kind][:of_each_kind]
    for finding, index in chosen:
        text, title = venue.texts[index], venue.titles[venue.papers[index]]
        print(f"\n{venue.ids[index]}, score {venue.scores[index]:g}, of {title!r}")
        print(f"{finding.kind} {finding.strength:.2f}: {finding.reason}")
        print(text[slice(*finding.span)] if finding.span else text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strongest", type=int, default=0)
    parser.add_argument("--of-each-kind", type=int, default=0)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    options = parser.parse_args()
    venue, table = iclr_venue(2019), defaultdict(list)
    for model in options.models:
        reader = Reader(encoder=model == "whole")
        readings = reader.read(venue.texts)
        if reader.missing:
            raise SystemExit(f"The encoder is missing: {reader.missing}")
        judged = venue.judge(readings)
        if not table:
            print_findings(venue, judged, options.strongest, options.of_each_kind)
        for figures in (
            roles(reader),
            blind_labels(venue, judged),
            untouched(venue, judged),
            whole_and_small_venues(venue, readings),
            planted(reader, venue),
            impolite(reader, venue),
            rated_by_people(reader),
            fairness(reader, venue, readings, judged),
        ):
            for place, (name, value) in enumerate(figures):
                table[figures.__qualname__, place, name].append(value)
    print("\n| Measure |", *(f"{MODELS[model]} |" for model in options.models))
    print("|---|" + "--:|" * len(options.models))
    for (_, _, name), values in table.items():
        print(f"| {name} | {' | '.join(values)} |")


if __name__ == "__main__":
    main()
