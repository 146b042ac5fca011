"""Changes to a sentence that leave its labels true, so that no network learns a writer's habits."""

import numpy as np

OPENINGS = ("- ", "* ", "1. ", "(2) ", "3) ", "Also, ", "Finally, ", "Overall, ", "However, ", "Note: ")
SMALL_WORDS = frozenset({"a", "an", "the", "is", "are", "to", "of"})


def vary(text: str, rng: np.random.Generator) -> str:
    if rng.random() < 0.15:
        text = learner_grammar(text, rng)
    if rng.random() < 0.2:
        text = OPENINGS[rng.integers(len(OPENINGS))] + text
    return text.removesuffix(".") if rng.random() < 0.2 else text


def learner_grammar(text: str, rng: np.random.Generator) -> str:
    """Drops articles, copulas and plural endings, as writers new to English often do."""
    words = [word for word in text.split(" ") if word.lower() not in SMALL_WORDS or rng.random() < 0.5]
    ends_in_s = [len(word) > 4 and word.endswith("s") and word[-2] not in "sui" for word in words]
    return " ".join(w[:-1] if s and rng.random() < 0.5 else w for w, s in zip(words, ends_in_s, strict=True))


def cut_short(text: str, rng: np.random.Generator) -> str:
    """As a limit on length would, or a slip in copying: inside a word or after one."""
    cut = text[: rng.integers(len(text) // 4, len(text) * 9 // 10)]
    return (cut if rng.random() < 0.5 or " " not in cut else cut.rpartition(" ")[0]).rstrip(" .?!")


def joined(text: str, other: str, rng: np.random.Generator) -> str:
    """With an ordinary sentence as a further clause: real findings seldom have a sentence to themselves."""
    first, second = (text, other) if rng.random() < 0.5 else (other, text)
    return first.rstrip(".") + (", and ", "; ", ", but ", " - ", ": ", " ")[rng.integers(6)] + second
