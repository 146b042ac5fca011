"""Meta-reviews as posts. Their fields differ in who sees them, so one may make several."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from venues.parsers import concerns, fields
from venues.parsers.bundle import Bundle
from venues.parsers.records import PostRecord, Readers, ReviewRecord

HOTCRP = "hotcrp reviews"
# HotCRP's other exports abbreviate the fields' names, or do not say who sees them.
HOTCRP_WITHOUT_FORM = "hotcrp without form"
CONFIDENTIAL = re.compile(r"confidential|private|secret", re.IGNORECASE)
FOR_THE_COMMITTEE = re.compile(r"\bpc\b|committee", re.IGNORECASE)


def add_from_table(bundle: Bundle, where: str, paper: str, writer: str, answers: Mapping[str, str]) -> None:
    """Only its name can tell that a field is not for everyone."""

    def readers(name: str) -> str:
        if CONFIDENTIAL.search(name):
            return ""
        return Readers.COMMITTEE if FOR_THE_COMMITTEE.search(name) else Readers.NOT_SAID

    record = PostRecord(where, paper, f"meta-review {writer}".replace("#", "")[:200], "meta_review")
    _add(bundle, record, answers, readers)


def add_from_hotcrp(bundle: Bundle, review: ReviewRecord) -> None:
    def is_score(name: str) -> bool:
        return bool(fields.score_fields([name])) or fields.is_confidence(name)

    def readers(name: str) -> str:
        field = bundle.field(name)
        if field.for_authors or (not field.private and (is_score(name) or fields.is_public(name))):
            return Readers.WITH_AUTHORS
        # Only the download that has the form is sure to hold nothing for administrators alone.
        return Readers.COMMITTEE if field.private and bundle.has_hotcrp_form else ""

    source = HOTCRP if bundle.has_hotcrp_form else HOTCRP_WITHOUT_FORM
    record = PostRecord(review.where, review.paper, review.key, "meta_review", source=source)
    answers = {name: text for name, text in bundle.answers(review).items() if text}
    if source == HOTCRP or not all(map(is_score, answers)):  # the scores download has nothing to read
        _add(bundle, record, answers, readers)


def _add(
    bundle: Bundle, record: PostRecord, answers: Mapping[str, str], readers: Callable[[str], str]
) -> None:
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    for name, answer in answers.items():
        parts[readers(name)][name] = answer
    for seen_by, given in parts.items():
        concern = concerns.raises_concern(concerns.ethics_answers(given))
        key = f"{record.key}#{seen_by}"
        bundle.add_post(
            replace(record, key=key, readers=seen_by, role="area_chair", raises_flag=concern), given
        )
