"""What a pattern finds more surely than a network: placeholders, stated scores, citations and pointers."""

import re
from collections.abc import Iterator, Sequence

_PLACEHOLDER = re.compile(
    r"\blorem ipsum\b|\{\{ ?[a-z_. ]{3,40}\}\}|^\W{0,3}(?-i:TODO|TBD|TBA|FIXME|XXX+)\b(?! (?:on|in|is)\b)"
    r"|[\[<{] ?(?:insert|your|add|enter|fill in|write|placeholder|paper title|title of|reviewer name)\b"
    r"[^\]>}\n]{0,80}[\]>}]",
    re.I,
)
_QUOTED = re.compile(
    r"[\"“”`]|\b(?:page|paper|manuscript|section|line|caption)\b.{0,40}\b(?:has|contains|says|reads)\b"
)
_CITATION = re.compile(
    r"\[\w{1,2}(?:[,–-] ?\d{1,3}){0,9}\]|\bet\.? al\b|\b(?:19|20)\d\d[a-c]?\b|arxiv|https?:", re.I
)
_POINTER = re.compile(
    r"\b(?:eq|eqn|equation|sec|section|fig|figure|tab|table|theorem|thm|lemma|proposition|definition|alg"
    r"|algorithm|appendix|page|line|p)s?\.? ?\(?\d",
    re.I,
)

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
        r"^\W{0,3}(?:score|rating): ?",
    )
]
_NOT_A_STATEMENT = re.compile(
    r"\b(?:if|unless|once|could|might|willing|happy to|would have|consider|confidence"
    r"|(?:initial|original|previous)(?:ly)?)\b",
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


def has_placeholder(sentence: str) -> bool:
    """Not one that the reviewer quotes from the paper."""
    return bool(_PLACEHOLDER.search(sentence)) and not _QUOTED.search(sentence)


def counts(sentence: str) -> tuple[int, int, int]:
    """Words, signs of a cited work, and pointers to parts of the paper."""
    return len(sentence.split()), len(_CITATION.findall(sentence)), len(_POINTER.findall(sentence))


def stated_scores(sentences: Sequence[str]) -> Iterator[tuple[float, int]]:
    for index, sentence in enumerate(sentences):
        if _about_a_score(sentence) and not _NOT_A_STATEMENT.search(sentence):
            for pattern in _STATED:
                for found in pattern.finditer(sentence):
                    yield float(found["score"].replace("−", "-")), index


def _about_a_score(sentence: str) -> bool:
    lower = sentence.lower()
    return any(stem in lower for stem in ("scor", "rat", "giv", "gave", "grade", "mark", "assign", "award"))


def says_score_changed(sentences: Sequence[str]) -> bool:
    """Whether the review was added to after the authors' response."""
    return any(
        _CHANGED.search(each) and not re.search(r"\b(?:if|will|would|willing)\b", each, re.I)
        for each in sentences
    )


_NOT_PROSE = re.compile(r"(?:https?:|www\.)\S+$|[-=]>|→|\btypos?\b|\bshould (?:be|read)\b", re.I)
_DANGLING = re.compile(
    r"(?:\b(?:the|an|and|or|but|of|because|than|whether|which|although|whose|their|its|into|between|such as"
    r"|(?<=[a-z] )a)|[a-z],|\()$"
)


def ends_in_prose(text: str, last: tuple[int, int]) -> bool:
    """Whether the text ends in a sentence with no closing mark, and not in a link, a reference or a typo."""
    sentence = text[last[0] : last[1]]
    is_open = sentence[-1].isalpha() or sentence[-1] in ",("
    return (
        is_open
        and sentence.count(" ") > 2
        and not text[last[1] :].strip()
        and not _NOT_PROSE.search(sentence)
    )


def is_cut_off(text: str, last: tuple[int, int]) -> bool:
    """Whether the text ends on a word or a mark that no sentence ends on."""
    return ends_in_prose(text, last) and bool(_DANGLING.search(text, max(last[1] - 12, 0), last[1]))
