"""A preview as text, for the terminal."""

from collections.abc import Iterator
from typing import Any

from venues.imports.preview import Preview, found_counts, summary

LISTED = 20
BAR_WIDTH = 30
SAMPLE_LENGTH = 1200


def report(preview: Preview, *, with_sample: bool) -> str:
    text = "\n".join(_lines(preview, with_sample))
    # A file must not be able to send control codes to the terminal.
    return "".join(character for character in text if character.isprintable() or character in "\n\t")


def _lines(preview: Preview, with_sample: bool) -> Iterator[str]:
    yield from (f"{name}: read as {kind}" for name, kind in preview["files"])
    yield "Found " + ", ".join(f"{count:,} {noun}" for noun, count in found_counts(preview)) + "."
    for use, title in [
        ("score", "Score"),
        ("confidence", "Confidence"),
        ("shown", "Graders see"),
        ("hidden", "Hidden"),
    ]:
        if named := [field for field in preview["fields"] if field["use"] == use]:
            yield f"{title}: " + "; ".join(f["name"] + (f" ({f['why']})" if f["why"] else "") for f in named)
    if preview["counts"]["reviews"]:
        yield from _levels(preview["levels"])
    if preview["cut"]:
        yield preview["cut"]
    if preview["decisions"]:
        yield "Decisions (--decision LABEL=MEANING corrects one):"
        yield from (
            f"  {each['label']} ({each['papers']:,}): {each['says'].lower()}" for each in preview["decisions"]
        )
    if with_sample and (sample := preview["sample"]):
        yield "A review as a grader would see it:"
        yield f"  | Score {sample['score']}, confidence {sample['confidence'] or 'none'}"
        text = sample["text"][:SAMPLE_LENGTH] + ("…" if len(sample["text"]) > SAMPLE_LENGTH else "")
        yield from (f"  | {line}" for line in (text or "(no text)").splitlines())
    yield from skipped_lines(preview["skipped"])
    yield from (f"Note: {note}" for note in preview["notes"])
    if not preview["problem"]:
        yield summary(preview)
        for change in preview["changes"][:LISTED]:
            yield f"  {change['action']} {change['what']} {change['key']}" + (
                f": {change['detail']}" if change["detail"] else ""
            )
        if preview["changes_count"] > LISTED:
            yield f"  and {preview['changes_count'] - LISTED:,} more"


def skipped_lines(groups: list[dict[str, Any]]) -> Iterator[str]:
    for group in groups:
        yield from (f"Skipped {place}: {group['reason']}" for place in group["places"][:LISTED])
        if group["count"] > LISTED:
            yield f"Skipped {group['count'] - LISTED:,} more for that reason"


def _levels(levels: list[dict[str, Any]]) -> Iterator[str]:
    if not 0 < len(levels) <= 25:
        return
    yield "Levels, worst first:"
    most = max(level["reviews"] for level in levels) or 1
    names = [f"{level['symbol']} {level['wording']}".strip()[:40] for level in levels]
    for name, level in zip(names, levels, strict=True):
        bar = "#" * -(-BAR_WIDTH * level["reviews"] // most)
        yield f"  {name:<{max(map(len, names))}} {level['reviews']:>7,} {bar}".rstrip()
