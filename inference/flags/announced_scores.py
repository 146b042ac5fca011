"""Finds where a reviewer says that they have changed their score, or will."""

import re
from typing import NamedTuple

UP = r"rais|increas|bump|upgrad|improv"
DOWN = r"lower|decreas|reduc|downgrad|dropp?"
SCORE_WORDS = "score", "rating", "recommendation", "grade"
SCORE = f"(?:{'|'.join(SCORE_WORDS)})"
LEVEL = r"(?:an? )?[\"'“‘*(]*(-?\d+(?:\.\d+)?|(?-i:[A-E]))(?![\w%]|\.\d)"
# A mention of the score, with a verb of change just before it or, in the passive, just after.
CHANGE = re.compile(
    rf"\b(?P<verb>{UP}|{DOWN}|updat|chang|revis|adjust|mov)(?:e|es|ed|ing|s)?(?: up)? "
    rf"(?:my|our|the)(?: (?:overall|final|initial|original|review|current|previous))* {SCORE}\b"
    rf"|\b(?:my )?{SCORE} (?:is |has been |was )?(?P<passive>{UP}|{DOWN}|updat|chang|revis|adjust)ed\b",
    re.IGNORECASE,
)
TARGET = re.compile(
    rf"(?: \w+ly| up| down| a bit| by (?:one|two|\d)(?: points?)?)*"
    rf"(?: from [^.;]{{1,40}}?)?,? (?:up |down )?to {LEVEL}",
    re.IGNORECASE,
)
# A promise that hangs on something, a refusal, or someone else's score.
NOT_MEANT = re.compile(
    r"\b(if|unless|once|provided|should|would|could|might|may|can|not|never|no|nor|cannot|won|don|doesn|didn"
    r"|willing|open|consider\w*|before|whether|depend\w*|pending|hesita\w*|reluctant|prevent\w*|ready)\b|['’](t|d)\b",
    re.IGNORECASE,
)
CONDITION = re.compile(r"\b(if|unless|once|provided that|as long as|depending)\b", re.IGNORECASE)
AWAITS = re.compile(r"\b(after|when) (the authors?|they|you)\b", re.IGNORECASE)
# "The score" may be a benchmark's, unless it is plainly the writer who changes it.
I_AS_SUBJECT = re.compile(
    r"\bI\b(?:.* and)?"
    r"(?:['’](?:ve|ll|m)| (?:have|will|am|decided?|happy|glad|going|to|now|thus|therefore|\w+ly))* $"
)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
MENTION = re.compile(r"score|rating(?<![a-z]rating)|recommendation|grade(?<![a-z]grade)")  # not "generating"
REACH = 300


class Announcement(NamedTuple):
    quote: str
    direction: int  # 1 for up, -1 for down, 0 if it is not said
    level: str  # as written; empty if none is named


def last_announcement(text: str) -> Announcement | None:
    lowered = text.lower()
    # Each test is far quicker than the next, and most texts fail one of the first two.
    if not (any(word in lowered for word in SCORE_WORDS) and MENTION.search(lowered)):
        return None
    for found in reversed(list(CHANGE.finditer(text))):
        before = SENTENCE_END.split(text[max(0, found.start() - REACH) : found.start()])[-1]
        after = SENTENCE_END.split(text[found.end() : found.end() + REACH])[0]
        if not _is_meant(before, found[0], after):
            continue
        verb, target = (found["verb"] or found["passive"]).lower(), TARGET.match(after)
        direction = 1 if re.fullmatch(UP, verb) else -1 if re.fullmatch(DOWN, verb) else 0
        return Announcement((before + found[0] + after).strip(), direction, target[1] if target else "")
    return None


def _is_meant(before: str, change: str, after: str) -> bool:
    # "Although it is not perfect, I raise my score" is meant, so only the last clause is asked for a denial.
    clause = re.split(r"[,;:]|\b(?:but|so|and)\b", before)[-1]
    waits = "will" in clause.replace("'ll", " will") and AWAITS.search(after)
    if waits or CONDITION.search(f"{before} {after}") or NOT_MEANT.search(clause) or "?" in after:
        return False
    return "my" in change.lower().split() or bool(I_AS_SUBJECT.search(before))
