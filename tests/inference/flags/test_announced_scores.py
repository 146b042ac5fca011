"""The sentences here are model-written."""

import pytest

from inference.flags.announced_scores import last_announcement


@pytest.mark.parametrize(
    ("text", "direction", "level"),
    [
        ("Thanks for the response. I raise my score to 6.", 1, "6"),
        ("I have increased my overall rating from 3 to 5 (weak accept).", 1, "5"),
        ("Although it is not perfect, I'm raising my score to an 8", 1, "8"),
        ("UPDATE: I will lower the score accordingly.", -1, ""),
        ("After the discussion I updated my score to B.", 0, "B"),
        ("My score has been raised to 3.5.", 1, "3.5"),
        ("I am happy to raise my score to 7.", 1, "7"),
        ("Thanks for the new results. Raising my score to 6.", 1, "6"),
        ("I have read the rebuttal and decided to raise the score to 6.", 1, "6"),
        ("I raise my score to 6.\n\nLater: I lower my score to 4.", -1, "4"),
        ("I raised my score to reflect this.", 1, ""),
    ],
)
def test_an_announcement_is_found(text, direction, level):
    found = last_announcement(text)
    assert (found.direction, found.level) == (direction, level) and found.quote in text


@pytest.mark.parametrize(
    "text",
    [
        "I would raise my score to 6 with one more baseline.",
        "If the authors add a proof, I will raise my score to 8.",
        "I will raise my score to 8 if they add a proof.",
        "I am willing to increase my rating.",
        "I'd be glad to raise my score.",
        "I will not raise my score to 6.",
        "This doesn't change my score.",
        "I keep my score of 5.",
        "The method improves the score to 7 on this benchmark.",
        "I think the method improves the score to 7 on this benchmark.",
        "Improving the score to 7 takes a week of training.",
        "I will raise my score to 6 after the authors fix the proof.",
        "Should I raise my score to 6?",
    ],
)
def test_promises_refusals_and_other_scores_are_not(text):
    assert last_announcement(text) is None
