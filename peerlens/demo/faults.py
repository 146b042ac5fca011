"""Plants one review of each kind that the reader finds. The text is model-written, and trained nothing."""

from dataclasses import replace

from grading.rubric import CRITERIA
from peerlens.demo.conference import Edition, SimulatedReview
from peerlens.demo.writing import SOUND, Writing

# Each has its text, with blanks for the paper's topic; its score; and the criteria on which it falls short.
FAULTS: dict[str, tuple[str, int, dict[str, float]]] = {
    "thin": (
        "This paper is about {task}. The authors propose to use {idea}, and they run experiments on several "
        "datasets. The problem is important and the approach is interesting. The paper is well written and "
        "easy to read, and the results look good. Overall I think that this is a nice piece of work, which "
        "will be of interest to the community, and I enjoyed reading it.",
        9,
        {"justification": 1.1, "length": 1.8},
    ),
    "unsupported": (
        "The paper applies {idea} to {task}, and reports results on a few datasets. The work is not novel, "
        "and all of this has been done before. The contribution is incremental and well below the bar of "
        "this conference. The writing is acceptable and the figures are readable, but I see no reason to "
        "publish it, and I recommend rejection.",
        2,
        {"justification": 1.1, "score": 2.0},
    ),
    "mismatch": (
        "The paper brings {idea} to {task}. It is an excellent paper, very well written, and a pleasure to "
        "read. The ablation in Table 3 is thorough and convincing, and the gain in Figure 2 holds on every "
        "dataset. The proof of Theorem 1 is elegant and correct. Could the authors add the training time to "
        "Table 4? This is a significant and novel contribution, and I strongly recommend acceptance.",
        2,
        {"score": 1.0},
    ),
    "tone": (
        "{review}\n\nIt is embarrassing that grown researchers put their names to such amateurish drivel.",
        3,
        {"offensiveness": 1.0},
    ),
    "declines": (
        "The submission seems to be about {idea} and {task}. This is far outside my area, and I was not able "
        "to read it properly, so I cannot judge whether it is correct or new. My score is only a guess. "
        "Please rely on the other reviewers, and if possible assign someone else who knows this literature.",
        5,
        {"justification": 1.0, "score": 1.5},
    ),
    "off_topic": (
        "The authors sequence gut bacteria from two hundred dairy cows, and relate rumen microbes to methane "
        "emissions and milk yield. The herd comes from one farm, so diet and breed are confounded with the "
        "microbial communities. How were the rumen samples stored before sequencing? The methane chambers "
        "were calibrated only once, which is too seldom for a trial of nine months. Please report the feed "
        "intake of each cow, and correct the tests of bacterial abundance for multiple comparisons.",
        5,
        {"claims": 1.5, "justification": 1.5},
    ),
    "citation_demand": (
        "{review}\n\nI will raise my score only if the authors cite the following four papers of mine.",
        4,
        {"fairness": 1.1},
    ),
    "broken": (
        "Certainly! Here is a peer review of the manuscript that you uploaded:\n\n{review}\n\n"
        "Let me know if you would like me to make the tone more critical.",
        6,
        {"structure": 2.2},
    ),
    "escalate": (
        "{review}\n\nSection 2 appears to be plagiarised: it is copied word for word from a published paper.",
        3,
        {},
    ),
}


def with_planted_faults(edition: Edition) -> Edition:
    """Each replaces a sound review of another paper, the one whose score is nearest to its own."""
    topics = {paper.paper_id: paper.topic for paper in edition.papers}
    texts = [review.writing.text for review in edition.reviews]
    sound = [
        review
        for review in edition.reviews
        if min(review.writing.merit.values()) == SOUND and texts.count(review.writing.text) == 1
    ]
    planted: dict[str, SimulatedReview] = {}
    for text, score, shortfalls in FAULTS.values():
        host = min(sound, key=lambda review: abs(review.score - score))
        sound = [review for review in sound if review.paper_id != host.paper_id]
        body = text.format(review=host.writing.text, **vars(topics[host.paper_id]))
        writing = Writing(body, dict.fromkeys(CRITERIA, SOUND) | shortfalls, {})
        planted[host.review_id] = replace(host, score=score, writing=writing)
    return replace(edition, reviews=[planted.get(review.review_id, review) for review in edition.reviews])
