from hypothesis import given
from hypothesis import strategies as st

from venues.differences import difference

TEXTS = st.lists(st.sampled_from(["a", "b", "c", "d.", "\n\n", "多行"]), max_size=30).map(" ".join)


@given(TEXTS, TEXTS)
def test_the_pieces_make_up_both_texts(old, new):
    pieces = difference(old, new)
    assert "".join(text for kind, text in pieces if kind != "removed") == new
    assert "".join("".join(text for kind, text in pieces if kind != "added").split()) == "".join(old.split())


def test_only_the_words_around_a_change_are_kept():
    words = [f"w{number}" for number in range(40)]
    new = " ".join([*words[:20], "new", *words[21:]])
    assert difference(" ".join(words), new, context=2) == [
        ("gap", "… "),
        ("same", "w18 w19 "),
        ("removed", "w20 "),
        ("added", "new "),
        ("same", "w21 w22 "),
        ("gap", "… "),
    ]


def test_long_texts_with_nothing_in_common_count_as_replaced():
    old, new = (" ".join(f"{letter}{number % 7}" for number in range(30_000)) for letter in "ab")
    assert [kind for kind, _ in difference(old, new)] == ["removed", "added"]
