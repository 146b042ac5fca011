"""Whether a text is one that the reader can read."""

import re

from inference.reader.screen import vocabulary

NO_TEXT = "The review has no text."
NO_WORDS = "The review has no words."
NOT_ENGLISH = "The review does not seem to be in English, the only language that the model knows."

_WORD = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPT = re.compile("[α-\U0002ffff]{2,}")  # A Greek letter by itself is mathematics.
_NOT_PROSE = re.compile(r"https?://\S+|\\[a-zA-Z]+|\$[^$\n]{1,200}\$")
# Frequent in English, and not words of the other languages that use its alphabet.
_ENGLISH = re.compile(
    r"\b(?:the|and|this|that|with|are|not|it|be|for|of|to|which|from|they|their|would|should|have|has|but|by"
    r"|or|there|what|how|why|you|more|can|does)\b"
)
# The same for the languages whose longer words look most like English ones.
_NEIGHBOURING = re.compile(
    r"\b(?:le|les|la|las|el|los|il|une|un|una|uma|de|des|del|du|que|qui|che|est|sont|pas|mais|pero|ce|cet"
    r"|cette|dans|pour|para|por|der|das|und|ist|nicht|ein|eine|het|een|niet|não|sono)\b"
)


def why_not_read(text: str) -> str:
    """Empty for a text that can be read. Notes with no function words are English if their words are."""
    if not text.strip():
        return NO_TEXT
    words = _WORD.findall(_NOT_PROSE.sub(" ", text).lower()) or _WORD.findall(text.lower())
    if not words:
        return NO_WORDS
    # One character of Chinese or Japanese says as much as three letters do, and takes three bytes.
    plain = " ".join(words)
    other_script = len("".join(_OTHER_SCRIPT.findall(plain)).encode())
    if 2 * other_script > len(plain.encode()) - len(words):
        return NOT_ENGLISH
    english = len(_ENGLISH.findall(plain))
    if english >= 0.12 * len(words):
        return ""
    if len(_NEIGHBOURING.findall(plain)) > max(english, 0.1 * len(words), 1):
        return NOT_ENGLISH
    long_words = [word for word in words if len(word) > 3]
    known = sum(word in vocabulary() or word.removesuffix("s") in vocabulary() for word in long_words)
    # A word or two prove little, and a careless "lgtm" must still be read.
    return NOT_ENGLISH if known + 1 < 0.6 * len(long_words) else ""
