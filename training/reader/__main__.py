"""Rebuilds the reader's weights, in inference/reader/trained/. Each stage learns from the one before it."""

import argparse
import logging
from pathlib import Path

from safetensors.numpy import load_file, save_file

from inference.reader.reading import Reader
from inference.reader.weights import Arrays, path_of, shipped
from training.reader import data, heads

STAGES = ("round-1", "round-2", "lessons", "screen", "heads")


def ship(part: str, arrays: Arrays) -> None:
    save_file(arrays, path_of(part))
    path_of(part).chmod(0o644)
    shipped.cache_clear()


def fit_heads(seed: int) -> None:
    arrays = heads.fit_roles()
    ship("heads", arrays)
    texts = [review.text for review in data.reviews().values()]
    read = zip(data.reviews(), Reader(encoder=False).read(texts), strict=True)
    readings = {key: reading for key, reading in read if not reading.not_read}
    arrays |= heads.fit_concern(readings) | heads.fit_rarity(readings)
    arrays |= heads.fit_leaning(readings, arrays["rarity"])
    ship("heads", arrays)
    ship("heads", arrays | heads.fit_topic(readings, seed))


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.reader", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--lessons", type=Path, default=Path("build/lessons.safetensors"), help="a cache")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)

    if set(options.stages) - {"heads"}:
        from training.reader import encoder, screen  # Slow to import.
    for round_ in (1, 2):
        if f"round-{round_}" in options.stages:
            ship("encoder", encoder.fine_tune(round_, options.seed))
    if "lessons" in options.stages:
        options.lessons.parent.mkdir(parents=True, exist_ok=True)
        save_file(screen.lessons(options.seed), options.lessons)
    if "screen" in options.stages:
        ship("screen", screen.distil(load_file(options.lessons), options.seed))
    if "heads" in options.stages:
        fit_heads(options.seed)


if __name__ == "__main__":
    main()
