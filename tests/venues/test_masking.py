import pytest

from venues.masking import index_names, mask

WRITER = "Adam Strong"
NAMES = index_names([WRITER, "Max Min", "Will Long", "Ada Quill"])


@pytest.mark.parametrize(
    "text",
    [
        "Strong results on all tasks.",
        "Strong points:\n- Strong baselines\n- A Strong Accept from me",
        "Recommendation: Strong accept",
        "Overall:\nStrong",
        "A. Strong points",
        "How is the evidence? Strong.",
        "The model is trained with Adam. Adam converges, and it is optimised by Adam",
        "The proof is long. Will it hold?",
        "It is a max min problem.",
        "The case is strong. Adam diverges, though.",
    ],
)
def test_a_word_that_is_not_used_as_a_name_stays(text):
    assert mask(text, NAMES, WRITER) == text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Best regards,\nAdam\n\nPS: fix Table 2.", "Best regards,\n[name]\n\nPS: fix Table 2."),
        ("Nice work.\n\nAdam", "Nice work.\n\n[name]"),
        ("Nice work. -- Strong", "Nice work. -- [name]"),
        ("Nice work.\nA. Strong", "Nice work.\nA. [name]"),
        ("Ask Prof. Strong about it.", "Ask Prof. [name] about it."),
        ("Cite Strong et al. and Strong (2019).", "Cite [name] et al. and [name] (2019)."),
        ("Strong results (Strong and Lee, 2020)", "Strong results ([name] and Lee, 2020)"),
        ("Strong showed this; see Strong's thesis.", "[name] showed this; see [name]'s thesis."),
        ("By Max Min, ada quill and STRONG, ADAM.", "By [name], [name] and [name]."),
        ("Ask ~Ada_Quill1 or ~A._B._Quill-Long12.", "Ask [name] or [name]."),
    ],
)
def test_a_name_is_masked(written, shown):
    assert mask(written, NAMES, WRITER) == shown


@pytest.mark.parametrize(
    "text", ["~a" + "_" * 199_000, "~a_" * 66_000, "a@" + "b-" * 99_000, "Strong " * 9_000], ids=len
)
def test_hostile_text_comes_back_whole(text):
    """With an unbounded pattern, the first of these takes minutes."""
    assert mask(text, NAMES, WRITER) == text
