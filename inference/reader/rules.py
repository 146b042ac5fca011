"""What a pattern finds more surely than a network: stated scores, citations and pointers."""

import re
from collections.abc import Iterator, Sequence

_CITATION = re.compile(r"\[\w{1,2}(?:[,–-] ?\d{1,3}){0,9}\]|et\.? al\b|\b(?:19|20)\d\d[a-c]?\b|arxiv|https?:")
_POINTER = re.compile(
    r"\b(?:eq|eqn|equation|sec|section|fig|figure|tab|table|theorem|thm|lemma|proposition|definition|alg"
    r"|algorithm|appendix|page|line|p)s?\.? ?\(?\d"
)
_MAY_REFER = re.compile(r"[\d\[:]|et\.? al|arxiv")  # Most sentences skip the slower patterns.

_NUMBER = (
    r"(?P<score>[-+−]?\d{1,2}(?:\.\d)?)"
    r"(?![\d%]|[.,]\d|\.?[-–]\d| ?(?:points?|or|to \d|and \d|reasons|main|major)\b)"
)
_STATED = [
    re.compile(pattern + _NUMBER, re.I)
    for pattern in (
        r"\b(?:my|overall|final)(?: (?:overall|final|current|review))? (?:score|rating|grade|mark)"
        r"(?: for (?:this|the) \w+)?(?: is| of| remains| stays| at|:| =|(?: from \S+)? (?:up |down )?to)"
        r"(?: therefore| thus| now)?(?: an?)? ",
        r"\bI(?: am|'m| would|'d| have| will)?(?: \w+)?"
        r" (?:giv(?:e|ing)|gave|rat(?:e|ed|ing)|scor(?:e|ed|ing)|assign|award)"
        r"(?: it| th(?:is|e)(?: (?:paper|work|submission|manuscript))?)?(?: as| at)?"
        r"(?: an?(?: \w+)? (?:score|rating) of| an?|(?= \d+ ?(?:/|out of))) ",
        r"\b(?:rais|increas|lower|decreas|chang|updat|revis|adjust)(?:e|ed|ing) the (?:score|rating)"
        r"(?: from \S+)? to (?:an? )?",
        r"^\W{0,3}(?:score|rating): ?",
    )
]
_MAY_STATE = re.compile("scor|rating|grade|mark|giv|gave| rate|assign|award")
_NOT_A_STATEMENT = re.compile(
    r"\b(?:if|unless|once|could|might|willing|happy to|would have|consider|confidence"
    r"|(?:initial|original|previous|normal)(?:ly)?)\b",
    re.I,
)
_CHANGED = re.compile(
    r"\b(?:rais|increas|lower|decreas|reduc|chang|updat|revis|adjust|upgrad|downgrad|bump|improv|mov)"
    r"(?:e|ed|ing)?(?: up| down)? (?:my|the) (?:\w+ )?(?:scores?|ratings?|grade|recommendation|assessment)\b"
    r"|\b(?:score|rating) (?:\w+ ){0,2}(?:raised|increased|lowered|changed|updated|revised)\b"
    r"|\b(?:after|post)[- ](?:reading )?(?:the )?(?:authors?\W{0,2} )?(?:rebuttal|response|revision|feedback)"
    r"|^\W*(?:update|edit|revision)d?\b[^.]{0,30}[:=*-]"
    r"|\baddressed (?:\w+ ){0,3}my (?:\w+ )?(?:concerns|comments)",
    re.I,
)
_MAY_CHANGE = re.compile(
    "scor|rating|grade|recommendat|assessm|rebut|respons|revis|feedb|updat|edit|addressed"
)
_CONDITIONAL = re.compile(r"\b(?:if|will|would|willing)\b", re.I)


_CAVEAT = re.compile(r"\b(?:confiden(?:ce|t)|proofs?|appendi(?:x|ces)|related work|literature)\b", re.I)
_OF_THE_WHOLE = re.compile(
    r"(?:\bnot|n['’]t|cannot|unable|never)(?: \w+){0,3} (?:read|judge|review|evaluate|assess)"
    r" (?:it|th(?:e|is) (?:paper|work|submission|manuscript))\b",
    re.I,
)


def is_caveat(sentence: str) -> bool:
    """Whether it only admits a low confidence or an unchecked part, which is honest and no refusal."""
    return bool(_CAVEAT.search(sentence)) and not _OF_THE_WHOLE.search(sentence)


def counts(sentence: str) -> tuple[int, int, int]:
    """Words, signs of a cited work, and pointers to parts of the paper."""
    lower, words = sentence.lower(), len(sentence.split())
    if not _MAY_REFER.search(lower):
        return words, 0, 0
    return words, len(_CITATION.findall(lower)), len(_POINTER.findall(lower))


def stated_scores(sentences: Sequence[str]) -> Iterator[tuple[float, int]]:
    """Each score that the writer says they give, with its sentence."""
    for index, sentence in enumerate(sentences):
        if _MAY_STATE.search(sentence.lower()) and not _NOT_A_STATEMENT.search(sentence):
            for pattern in _STATED:
                for found in pattern.finditer(sentence):
                    yield float(found["score"].replace("−", "-")), index


def says_score_changed(sentences: Sequence[str]) -> bool:
    """Whether the review was added to after the authors' response."""
    likely = (each for each in sentences if _MAY_CHANGE.search(each.lower()))
    return any(_CHANGED.search(each) and not _CONDITIONAL.search(each) for each in likely)
