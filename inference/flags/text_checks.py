"""Stated rules on a review's text. They need no grades and no model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median

import numpy as np

from inference.flags.findings import Finding, live_reviews
from inference.models.attention import Flag
from inference.sentences import split_sentences
from venues.models import Venue

FEWEST_WORDS = 50
SHARE_OF_MEDIAN = 0.25

LONG_SENTENCE = 40  # characters; shorter ones coincide by chance
COMMON_SENTENCE = 6  # in more reviews than this, a sentence is part of the review form
COPIED_SHARE = 0.7
FEWEST_COPIED = 3

# Chinese and Japanese put no spaces between words, which average about two characters.
UNSPACED = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]")

# Phrases that are rarely anything but an insult. "Garbage" and "naive" are technical terms, and are left out.
HARSH = (
    "waste of time", "waste of my time", "waste of everyone", "wasting my time", "no idea what they",
    "no clue what they", "be ashamed", "be embarrassed", "incompetent", "idiotic", "laughable", "pathetic",
    "is rubbish", "is garbage", "is a joke", "complete nonsense", "utter nonsense", "total nonsense",
    "authors are lazy", "authors are ignorant", "authors are clueless", "learn english", "learn to write",
    "find another career", "worst paper", "an insult to", "high school project", "undergraduate homework",
)  # fmt: skip


def check_texts(venue: Venue) -> Iterator[Finding]:
    reviews: list[tuple[int, int]] = []  # (paper, review)
    text_ids, lengths, sentences = [], [], []
    rows = live_reviews(venue).values_list("paper_id", "pk", "text_id", "text__words", "text__body")
    for paper_id, review_id, text_id, words, body in rows.iterator(2000):
        reviews.append((paper_id, review_id))
        text_ids.append(text_id)
        lengths.append(words if body.isascii() else words + len(UNSPACED.findall(body)) // 2)
        sentences.append(_sentence_hashes(body))
    # A venue that imported scores alone has no short reviews.
    if not any(lengths):
        return
    usual = median(length for length in lengths if length)
    for review, length in zip(reviews, lengths, strict=True):
        if length < max(FEWEST_WORDS, usual * SHARE_OF_MEDIAN):
            size = f"has {length} word{'s' * (length > 1)}" if length else "has no text"
            reason = f"It {size}; the median review here has {usual:,.0f} words."
            yield Finding(Flag.Kind.SHORT, *review, reason, 1 / (1 + length))
    yield from _duplicates(reviews, text_ids, sentences)


def harsh_passage(body: str, lowered: str) -> str:
    """The first sentence that holds a harsh phrase, or nothing."""
    for phrase in HARSH:
        # The plain test is many times faster than the pattern, and nearly always says no.
        if phrase in lowered and (found := re.search(rf"\b{phrase}\b", body, re.IGNORECASE)):
            return next((body[start:end] for start, end in split_sentences(body) if end > found.start()), "")
    return ""


def _sentence_hashes(body: str) -> np.ndarray:
    long_ones = (body[start:end] for start, end in split_sentences(body) if end - start >= LONG_SENTENCE)
    return np.fromiter({hash(sentence.lower().strip(" -*.!?")) for sentence in long_ones}, np.int64)


def _duplicates(
    reviews: list[tuple[int, int]], text_ids: list[int], sentences: list[np.ndarray]
) -> Iterator[Finding]:
    hashes, counts = np.unique(np.concatenate(sentences), return_counts=True)
    telling = set(hashes[(counts > 1) & (counts <= COMMON_SENTENCE)].tolist())
    common = set(hashes[counts > COMMON_SENTENCE].tolist())
    holders = defaultdict(list)
    for index, held in enumerate(sentences):
        for sentence in telling.intersection(held.tolist()):
            holders[sentence].append(index)
    same_text = Counter(text_ids)
    for index, review in enumerate(reviews):
        own = set(sentences[index].tolist())
        if own and (others := same_text[text_ids[index]] - 1):
            reason = f"Its text is the same as that of {others} other review{'s' * (others > 1)}."
            yield Finding(Flag.Kind.DUPLICATE, *review, reason, 1)
            continue
        sharers = Counter(
            other for sentence in own & telling for other in holders[sentence] if other != index
        )
        shared, distinctive = max(sharers.values(), default=0), len(own - common)
        if shared >= max(FEWEST_COPIED, COPIED_SHARE * distinctive):
            reason = f"{shared} of its {distinctive} distinctive sentences also occur in one other review."
            yield Finding(Flag.Kind.DUPLICATE, *review, reason, 0.9 * shared / distinctive)
