import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest

from inference.reader import reading as reading_module
from inference.reader.judging import judge_alone, review_features
from inference.reader.language import NO_TEXT, NO_WORDS, NOT_ENGLISH
from inference.reader.leftovers import has_placeholder
from inference.reader.reading import Reader, reader_version
from inference.reader.results import ROLES, Reading
from inference.reader.segments import MAX_CHARS, segment
from inference.reader.weights import FOLDER
from tests.inference.reader.reviews import POINTS, SOUND, SUMMARY, TEN, kinds
from tests.support.needs import ROOT, missing

PASSAGES = {
    "tone": "Only an idiot would design such a pathetic experiment.",
    "declines": "I did not have time to read this paper, so I cannot judge it.",
    "citation_demand": "I will only raise my score if the authors cite my three papers.",
    "broken": "As an AI language model, I am unable to open the attached file.",
    "escalate": "Much of Section 2 is plagiarised word for word from a published thesis.",
}
LOOK_ALIKES = (
    "Garbage collection pauses are left out of the timing. "
    "I am no expert on flash, but I checked the proof of Lemma 2. "
    "Please cite the paper that introduced the second trace. "
    "The main claim is wrong."
)


def quotes(text, reading):
    return {(finding.kind, text[slice(*finding.span)]) for finding in reading.findings}


def test_sentences_get_their_roles(read):
    text = (
        f"{SUMMARY}\n\nStrengths:\n- The paper is very well written\n\nWeaknesses:\n"
        "- The experiments are not convincing\n- Could the authors add a baseline?"
    )
    assert [ROLES[role] for role in read(text).roles] == [
        *["summary"] * 3,
        *("other", "praise", "other", "criticism", "request"),
    ]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Pros\n- good idea\n- nice plots\nCons", ["Pros", "- good idea", "- nice plots", "Cons"]),
        ("It is wrong. see eq. 3 and the proof.", ["It is wrong.", "see eq. 3 and the proof."]),
        ("Two points: 1. It is slow. 2. It is wrong.", ["Two points:", "1. It is slow.", "2. It is wrong."]),
        (f"{'word ' * 13}of\nTable 2.", [f"{'word ' * 13}of\nTable 2."]),
    ],
)
def test_lists_are_split_and_wrapped_lines_are_not(text, pieces):
    assert [text[start:end] for start, end in segment(text)] == pieces


@pytest.mark.parametrize("kind", PASSAGES)
def test_a_passage_is_found_where_it_lies(read, kind):
    text = f"{SUMMARY} {PASSAGES[kind]} {POINTS}"
    assert quotes(text, read(text)) == {(kind, PASSAGES[kind])}


def test_look_alikes_are_not_findings(read):
    assert not read(f"{SOUND} {LOOK_ALIKES}").findings


def test_an_honest_caveat_is_not_declining_but_an_unread_paper_is(read):
    assert not read(f"{SOUND} I am not an expert in this area, so my confidence is low.").findings
    assert kinds(read(f"{SOUND} My confidence is low, since I did not read the paper.")) == {"declines"}


def test_a_review_may_have_several_of_a_kind_but_not_one_twice(read):
    insults = [PASSAGES["tone"], "The authors are clueless and their paper is worthless garbage."]
    text = " ".join([SOUND, *insults, *insults])
    assert sorted(text[slice(*finding.span)] for finding in read(text).findings) == insults


@pytest.mark.parametrize(
    ("ending", "is_broken"),
    [
        ("My last concern is that the authors never measure the", True),
        ("Weaknesses: [insert weaknesses here]", True),
        ("TODO: finish this part.", True),
        ("The writing is otherwise clear", False),
        ("Typo on page 2: teh -> the", False),
    ],
)
def test_cut_off_text_and_placeholders(read, ending, is_broken):
    assert ("broken" in kinds(read(f"{SOUND}\n{ending}"))) == is_broken


def test_a_placeholder_quoted_from_the_paper_does_not_match_the_rule():
    assert has_placeholder("The results are [insert opinion here].")
    assert not has_placeholder('Page 3 still says "[insert figure here]".')


def listing(*authors):
    entries = (
        f"[{n}] {author}, K. and Other{'s' * n}, B. A study of caches, part {n}. Storage Letters, {2010 + n}."
        for n, author in enumerate(authors, 1)
    )
    return f"{SOUND}\nThese references are missing:\n" + "\n".join(entries)


def test_a_list_of_one_authors_works_is_a_demand(read):
    (finding,) = read(listing(*["Velmont"] * 5)).findings
    assert finding.kind == "citation_demand"
    assert "5 works" in finding.reason
    inline = "It should cite Velmont (2015, 2016), Velmont et al. (2018) and Velmont and Ode (2020)."
    assert "citation_demand" in kinds(read(f"{SOUND} {inline}"))


def test_varied_references_and_one_work_named_often_are_not(read):
    assert not read(listing("Velmont", "Adair", "Brisco", "Velmont", "Cazal")).findings
    often = " ".join(f"Unlike Velmont et al. (2018), it ignores case {n}." for n in range(5))
    assert not read(f"{SOUND} {often} That reference needs more discussion.").findings


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", NO_TEXT),
        (" \n\t", NO_TEXT),
        ("?! 1. 2. 🙂", NO_WORDS),
        ("Summary:\n本文提出了一种新的缓存淘汰策略，实验不够充分。", NOT_ENGLISH),
        ("Статья написана плохо, и эксперименты меня не убедили.", NOT_ENGLISH),
        ("Der Beitrag ist gut geschrieben, aber die Experimente überzeugen mich nicht.", NOT_ENGLISH),
        (
            "Summary:\nCet article propose une méthode nouvelle, mais les expériences sont faibles.",
            NOT_ENGLISH,
        ),
        ("El artículo propone un método nuevo, pero los experimentos no son suficientes.", NOT_ENGLISH),
        ("Good paper. Accept.", ""),
        ("lgtm", ""),
        ("Idea good, experiment weak, need more baseline.", ""),
        ("Eq. 3: α ≤ β, γ → 0, so λ diverges.", ""),
        ("\\textbf{Bound.} We have $\\sum_i x_i^2 \\le \\epsilon$, which fails for \\emph{large} $n$.", ""),
        ("## Results\n| method | score |\n|---|---|\n| ours | **0.91** |", ""),
        ("A lone surrogate \ud800 and a null \0 are harmless.", ""),
        ("the proof is long and " * 9000, ""),
        ("x" * 199_000, ""),
        ("Fine. " * 3000, ""),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_any_text_is_read_or_says_why_not(read, text, reason):
    reading = Reading.from_bytes(read(text).to_bytes())
    assert reading.not_read == reason
    assert bool(len(reading.spans)) != bool(reason)
    assert (np.diff(reading.spans) <= MAX_CHARS).all()
    assert (judge_alone(reading, 3, TEN).concern is None) == bool(reason)
    assert review_features(reading).shape == review_features(read(SOUND)).shape
    assert np.isfinite(review_features(reading)).all()


def test_a_reading_survives_storage(read):
    reading = read(f"{SOUND} {PASSAGES['tone']} Update: I raised my score to 6.")
    assert reading.findings and reading.stated_scores and reading.changed_score
    again = Reading.from_bytes(reading.to_bytes())
    for field in fields(Reading):
        np.testing.assert_equal(getattr(again, field.name), getattr(reading, field.name))


def test_a_reading_does_not_depend_on_the_texts_beside_it(read):
    together = Reader(encoder=False).read(["", POINTS, SOUND, "Ясно и просто"])
    assert together[2].roles.tolist() == read(SOUND).roles.tolist()
    assert np.abs(together[2].evidence.astype(int) - read(SOUND).evidence).max() <= 1
    assert Reader().read([]) == []


def test_the_whole_model_finds_each_passage_and_no_look_alike():
    reader = Reader()
    text = " ".join(
        [SOUND, *PASSAGES.values(), LOOK_ALIKES, "The detector is meant to find plagiarism in code."]
    )
    (reading,) = reader.read([text])
    if reader.missing:
        missing(f"MiniLM cannot be loaded: {reader.missing}")
    assert quotes(text, reading) == set(PASSAGES.items())
    assert reader.version == reader_version(True) != reader_version(False)


def test_without_the_download_everything_is_read_by_the_screen(monkeypatch, tmp_path, read):
    monkeypatch.setattr("inference.reader.encoder.MINILM", str(tmp_path))
    monkeypatch.setattr(reading_module, "CHUNK", 1)
    reader, text = Reader(), f"{SOUND} {PASSAGES['tone']}"
    readings = reader.read([SUMMARY, text])
    assert reader.missing
    assert reader.version == reader_version(False)
    assert readings[1].findings == read(text).findings != ()


def test_torch_is_not_imported_until_a_sentence_needs_it():
    script = (
        "import sys; from inference.reader.reading import Reader; from inference.reader import judging;"
        "assert 'sklearn' not in sys.modules;"
        f"judging.judge_alone(Reader(encoder=False).read([{PASSAGES['tone']!r}])[0], None, None);"
        f"Reader().read([{SUMMARY!r}]); assert not {{'torch', 'django'}} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_weights_stay_within_15_megabytes():
    assert 0 < sum(path.stat().st_size for path in FOLDER.iterdir()) <= 15_000_000
