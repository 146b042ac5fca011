"""The reader beside the plain MiniLM loop, in CPU seconds; then awkward texts, and a venue of 120,000."""

import argparse
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.reader_data import Venue, iclr_venue
from inference.reader.reading import Reader
from inference.reader.results import Reading

AWKWARD = {
    "no full stop": "the proof of the main result is long and ",
    "no space": "x",
    "short sentences": "The proof is bad. ",
    "LaTeX": "We have $\\sum_{i=1}^n x_i^2 \\le \\epsilon$ and \\cite{a} ",
    "a table": "| the method | 0.91 | 0.85 |\n",
    "references": "Harlow et al. (2019), ",
    "brackets and quotes": 'the [{("<a ',
}


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def beside_the_loop(venue: Venue) -> None:
    from benchmarks.pgpr_speed import naive_encoder

    sample = np.random.default_rng(0).choice(np.array(venue.texts, object), 16, replace=False).tolist()
    plain = len(sample) / cpu_seconds(partial(naive_encoder(), sample))
    print(f"plain loop: {plain:.1f} reviews a CPU second")
    for name, reader in {"whole model": Reader(), "screen alone": Reader(encoder=False)}.items():
        reader.read(venue.texts[:30])  # Loading is left out, as it is for the loop.
        rate = len(venue.texts) / cpu_seconds(lambda reader=reader: venue.judge(reader.read(venue.texts)))
        print(f"{name}, read and judged: {rate:.0f} reviews a CPU second, {rate / plain:.0f} times the loop")


def awkward_texts() -> None:
    reader = Reader(encoder=False)
    reader.read(["The proof is sound."])
    for name, piece in AWKWARD.items():
        texts = [(piece * size)[:size] for size in (19_900, 199_000)]
        short, long = (cpu_seconds(partial(reader.read, [text])) for text in texts)
        print(f"{name}: {short:.2f} s for 19,900 characters, {long:.2f} s for 199,000")


def large_venue(venue: Venue, size: int) -> None:
    """Copies of the venue's readings, each unpacked afresh as it would be from the database."""
    stored = [reading.to_bytes() for reading in Reader(encoder=False).read(venue.texts)]
    copy, kept = np.divmod(np.arange(size), len(stored))
    readings = [Reading.from_bytes(stored[index]) for index in kept]
    papers = venue.papers[kept] + copy * len(venue.titles)
    titles = {paper: venue.titles[paper % len(venue.titles)] for paper in papers.tolist()}
    seconds = cpu_seconds(partial(replace(venue.part(kept), papers=papers, titles=titles).judge, readings))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"a reading is stored in {np.mean(list(map(len, stored))):.0f} bytes")
    print(f"{size:,} reviews judged in {seconds:.0f} CPU seconds, with a peak of {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=120_000)
    venue = iclr_venue(2019).part(np.arange(1000))
    large_venue(venue, parser.parse_args().large)  # First, so that torch is no part of its peak.
    awkward_texts()
    beside_the_loop(venue)


if __name__ == "__main__":
    main()
