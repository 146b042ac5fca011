"""The whole `read` command on ICLR 2019 beside the plain MiniLM loop, by the clock and on all cores."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.reader_data import iclr_venue
from tests.support.needs import SHARED
from tests.support.site import Site

LOOP_REVIEWS = 64


def main() -> None:
    texts = iclr_venue(2019).texts
    with tempfile.TemporaryDirectory() as home:
        site = Site(Path(home))
        files = [SHARED / "data/iclr2019" / name for name in ("papers.csv", "reviews.csv")]
        site.run("import", "iclr", *files, "--accept-from", 6)
        start = time.monotonic()
        print(site.run("read", "iclr").stdout)
        command = len(texts) / (time.monotonic() - start)
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9

    # Only now, since a child's peak memory starts at its parent's size.
    from benchmarks.pgpr_speed import naive_encoder, seconds

    loop = naive_encoder()
    sample = np.random.default_rng(0).choice(np.array(texts, object), LOOP_REVIEWS, replace=False).tolist()
    plain = LOOP_REVIEWS / seconds(lambda: loop(sample), 1)
    print(f"plain loop: {plain:.1f} reviews a second, without loading")
    print(f"read: {command:.0f} a second, {command / plain:.0f} times the loop")
    print(f"Its largest process took {largest:.2f} GB")


if __name__ == "__main__":
    main()
