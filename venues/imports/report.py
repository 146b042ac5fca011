"""A preview as text, for the terminal."""

from collections.abc import Iterator
from typing import Any

from venues.imports.changes import PLURALS, Value
from venues.imports.preview import Preview, found_counts, summary

LISTED = 20
NAMED = 5
BAR_WIDTH = 30
SAMPLE_LENGTH = 1200


def report(preview: Preview, *, with_sample: bool) -> str:
    text = "\n".join(_lines(preview, with_sample))
    # A file must not be able to send control codes to the terminal.
    return "".join(character for character in text if character.isprintable() or character in "\n\t")


def _lines(preview: Preview, with_sample: bool) -> Iterator[str]:
    yield from (f"{name}: read as {kind}" for name, kind in preview["files"])
    for encoding in dict.fromkeys(preview["encodings"].values()):
        names = [name for name, its in preview["encodings"].items() if its == encoding]
        yield f"Encoding {encoding}: {', '.join(names[:NAMED])}" + " and more" * (len(names) > NAMED)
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
        yield from _changes(preview)


def _changes(preview: Preview) -> Iterator[str]:
    yield summary(preview)
    for change in preview["changes"][:LISTED]:
        values = [Value(**value) for value in change["values"] if change["action"] == "changed"]
        detail = ", ".join(map(str, values)) or change["detail"]
        yield f"  {change['action']} {change['what']} {change['key']}" + (f": {detail}" if detail else "")
    yield from _more(preview["changes_count"])
    for what, names in preview["added"].items():
        more = preview["totals"][what]["added"] - NAMED
        yield f"  added {PLURALS[what].lower()}: {', '.join(names[:NAMED])}" + f" and {more:,} more" * (
            more > 0
        )
    if preview["possibly_withdrawn"]:
        yield "Possibly withdrawn, since the files no longer have them:"
        for paper in preview["possibly_withdrawn"][:LISTED]:
            yield f"  paper {paper['key']} {paper['title'][:60]}".rstrip() + (
                " (any reviews stay)" if paper["keeps_reviews"] else ""
            )
        yield from _more(preview["possibly_withdrawn_count"])
    yield from map(_disagreement, preview["disagreements"][:LISTED])
    yield from _more(preview["disagreements_count"])


def _disagreement(each: dict[str, Any]) -> str:
    subject = f"the {each['field']} of {each['what']} {each['key']}"
    if each["what"] == "relation":
        subject = f"the relation of {each['key']} to paper {each['paper']} ({each['field']})"
    here = f"{each['here'] or 'none'}, set here" + f" by {each['actor']}" * bool(each["actor"])
    source = each["source"] or "none"
    if each["source_taken"]:
        return f"Replaced {subject} ({here}) with {source}."
    return f"Kept {subject}: {here}. The files {'now' if each['both_changed'] else 'still'} say {source}."


def _more(count: int) -> Iterator[str]:
    if count > LISTED:
        yield f"  and {count - LISTED:,} more"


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
