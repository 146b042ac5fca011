"""The reader on labels and passages that were made after its thresholds were fixed. Never tune on them."""

from itertools import chain

from benchmarks.reader_accuracy import blind_labels, planted
from benchmarks.reader_data import iclr_venue
from inference.reader.reading import Reader


def main() -> None:
    venue, reader = iclr_venue(2019), Reader()
    judged = venue.judge(reader.read(venue.texts))
    if reader.missing:
        raise SystemExit(f"The encoder is missing: {reader.missing}")
    for name, value in chain(blind_labels(venue, judged, "fresh"), planted(reader, venue, "fresh")):
        print(f"{name}: {value}")
    for name, value in planted(Reader(encoder=False), venue, "fresh"):
        print(f"Screen alone. {name}: {value}")


if __name__ == "__main__":
    main()
