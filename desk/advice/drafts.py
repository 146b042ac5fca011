"""Checking a draft. It is done within the request and without torch, so that the draft is never stored."""

from dataclasses import dataclass
from datetime import timedelta

from desk.advice.remarks import WORDING, Remark
from inference.reader.judging import judge_alone
from inference.reader.reading import Reader
from inference.reading.marking import Piece, RoleShare, mark_text, role_shares
from inference.reading.reviews import levels_of
from inference.reading.sentences import pack_sentences, unpack_sentences
from jobs.errors import UserError
from venues.access import Viewer
from venues.ratelimit import within_limit
from venues.scale import Scale

MAX_CHARACTERS = 30_000  # on the site, where a check holds up other people's requests
CHECKS_AN_HOUR = 60


@dataclass(frozen=True)
class DraftAdvice:
    findings: list[Remark]
    not_read: str
    text: list[Piece]
    roles: list[RoleShare]
    reads_like: list[str]  # one level of the scale, or the two ends of a range


def check_draft(text: str, score: float | None = None, scale: Scale | None = None) -> DraftAdvice:
    text = text.replace("\r\n", "\n")
    [reading] = Reader(encoder=False).read([text])
    judgement = judge_alone(reading, score, levels_of(scale) if scale else None)
    remarks = [
        Remark(found.kind, found.reason, text[slice(*found.span)] if found.span else "")
        for found in judgement.findings
        if found.kind in WORDING
    ]
    sentences = unpack_sentences(pack_sentences(reading))
    ends = dict.fromkeys(end for end in (judgement.text_low, judgement.text_high) if end is not None)
    return DraftAdvice(
        remarks,
        reading.not_read,
        mark_text(text, sentences, [(remark.quote, remark.heading) for remark in remarks]),
        role_shares(sentences),
        [scale.label(end) for end in ends] if scale else [],
    )


def check_members_draft(viewer: Viewer, text: str, score: float | None) -> DraftAdvice:
    """Nothing records that they asked, except a counter under a keyed hash that expires within the hour."""
    scale = scale_of(viewer)
    if len(text) > MAX_CHARACTERS:
        raise UserError(
            f"The site checks drafts of up to {MAX_CHARACTERS:,} characters, and this one has {len(text):,}."
        )
    if score is not None and not (scale and scale.levels[0].value <= score <= scale.levels[-1].value):
        raise UserError(scale.describe() if scale else "This venue has no scale yet, so leave the score out.")
    if not within_limit("check-draft", str(viewer.account_id), CHECKS_AN_HOUR, timedelta(hours=1)):
        raise UserError(f"You can check {CHECKS_AN_HOUR} drafts an hour. Please try again later.")
    return check_draft(text, score, scale)


def scale_of(viewer: Viewer) -> Scale | None:
    """Reviewers write their drafts before the first import, which is what usually sets the scale."""
    venue = viewer.venue
    return venue.scale if venue.cut is not None and venue.levels else None
