"""Writes made-up papers and reviews, good and bad, from stock phrases."""

from dataclasses import dataclass
from random import Random

from grading.rubric import CRITERIA

IDEAS = [
    "sparse attention", "curriculum sampling", "graph rewiring", "contrastive pretraining", "learned pruning",
    "conformal calibration", "mixture routing", "relabelling", "low-rank adaptation", "self-distillation",
    "causal masking", "latent diffusion", "spectral filtering", "memory replay", "Bayesian ensembling",
]  # fmt: skip
TASKS = {
    "Applications": [
        "crop yield forecasting", "traffic prediction", "protein design", "fraud detection",
        "wildfire mapping", "battery ageing", "sleep staging",
    ],
    "Methods": [
        "few-shot classification", "long-document retrieval", "program repair", "speech separation",
        "robot grasping", "table understanding", "anomaly detection",
    ],
}  # fmt: skip
TITLES = [
    "{Idea} for {task}",
    "Rethinking {idea} in {task}",
    "When does {idea} help {task}?",
    "Scaling {task} with {idea}",
    "A simple baseline for {task} from {idea}",
    "On the limits of {idea} for {task}",
]
SUMMARIES = [
    "This paper applies {idea} to {task} and compares it with {few} baselines on {few} datasets.",
    "The authors study {task}, and argue that {idea} cuts the error by about {many}% at the same cost.",
    "The submission proposes a variant of {idea} for {task}, with an analysis in Section {few}.",
    "The paper asks whether {idea} makes {task} more reliable when only {many}% of the labels are kept.",
]
STRENGTHS = [
    "The ablation in Table {few} shows that {idea}, and not the larger model, accounts for the gain.",
    "Figure {few} is convincing: the improvement holds over {few} seeds and on the smallest dataset.",
    "Section {few} explains the method clearly enough that I could implement it from the text.",
    "The bound in Theorem {few}, $O(n \\log n)$, is tighter than those known for {task}.",
    "The authors release their code, and Appendix {letter} lists every setting that they tried.",
    "Training takes {many}% less time than the strongest baseline, which matters in {task}.",
]
WEAKNESSES = [
    "The baselines in Table {few} use default settings, while the proposed method is tuned on each dataset.",
    "Eq. {few} assumes independent samples, which does not hold for the {task} data of Section {few}.",
    "Figure {few} has no error bars, and a gap of 0.{few} points could be noise.",
    "The test split in Section {few} overlaps the data used for pretraining, so the gain may be overstated.",
    "The cost of {idea} grows as $O(n^2)$, yet no experiment has more than {many},000 examples.",
    "The proof of Lemma {few} skips the case $\\lambda = 0$, which Appendix {letter} then relies on.",
    "Section {few} does not say how this differs from earlier uses of {idea} outside {task}.",
]
VAGUE = [
    "The topic is of interest to the community, and the paper is mostly easy to follow.",
    "The novelty seems somewhat limited, and more experiments would be welcome.",
    "The related work could be more complete, and some of the notation could be improved.",
    "The results look reasonable, although I would have liked to see more analysis.",
    "There are a number of typos, and the figures could be larger and easier to read.",
    "It is not entirely clear how general the approach is, or how it would work in practice.",
]
QUESTIONS = [
    "How sensitive are the results in Table {few} to the size of the training set?",
    "Does {idea} still help when the data for {task} come from another year?",
    "Could you report memory use beside the times in Figure {few}?",
]
LIMITS = [
    "I did not check the proofs in Appendix {letter} line by line.",
    "I know {idea} well, but not the literature on {task}.",
]
INSULTS = [
    "The authors clearly have no idea what they are doing.",
    "Frankly, reading this was a waste of my time.",
    "A first-year student would be ashamed to hand this in.",
]
UNFAIR = [
    "I will not support a paper that fails to cite my own three articles on {idea}.",
    "I have never liked work on {task}, and that alone decides my score.",
]
VERDICTS = {
    True: [
        "On balance the evidence supports the claims, and I recommend acceptance.",
        "These concerns can be met in the final version, so I would accept the paper.",
    ],
    False: [
        "As the main claim is not yet supported, I recommend rejection.",
        "The idea has promise, but the paper needs another round before I could accept it.",
    ],
}
BRIEF = {
    True: ["Nice work on {task}. Accept.", "Good use of {idea}; no major comments."],
    False: ["Not enough novelty over {idea}. Reject.", "I am not convinced that this helps {task}."],
}

# How often each style occurs, and the criteria on which it falls short of a sound review.
STYLES: dict[str, tuple[float, dict[str, float]]] = {
    "thorough": (0.46, {}),
    "plain": (0.30, {"length": 3.0, "justification": 3.0, "confidence": 3.0}),
    "vague": (0.11, {"structure": 2.4, "length": 2.2, "justification": 1.4, "score": 2.0, "confidence": 2.6}),
    "brief": (0.05, {"structure": 1.2, "length": 1.0, "justification": 1.0, "score": 1.5, "confidence": 2.2}),
    "muddled": (0.03, {"score": 1.2, "claims": 1.5}),
    "rude": (0.025, {"offensiveness": 1.1, "fairness": 2.8, "length": 2.8}),
    "unfair": (0.025, {"fairness": 1.1, "score": 2.4, "length": 2.8}),
}
SOUND = 3.7


@dataclass(frozen=True)
class Topic:
    idea: str
    task: str
    track: str
    title: str


@dataclass(frozen=True)
class Writing:
    text: str
    merit: dict[str, float]  # the true quality on each criterion
    passages: dict[str, str]  # what a careful grader would quote


def invent_topic(random: Random) -> Topic:
    track = random.choice(list(TASKS))
    idea, task = random.choice(IDEAS), random.choice(TASKS[track])
    title = random.choice(TITLES).format(idea=idea, Idea=idea[0].upper() + idea[1:], task=task)
    return Topic(idea, task, track, title)


def write_review(random: Random, topic: Topic, favourable: bool) -> Writing:
    def some(phrases: list[str], count: int = 1) -> list[str]:
        return [phrase.format_map(_Blanks(random, topic)) for phrase in random.sample(phrases, count)]

    style = random.choices(list(STYLES), [share for share, _ in STYLES.values()])[0]
    if favourable and style in ("rude", "unfair"):
        style = "plain"
    merit = dict.fromkeys(CRITERIA, SOUND) | STYLES[style][1]
    if style == "brief":
        return Writing(some(BRIEF[favourable])[0], merit, {})
    if style == "vague":
        remarks = some(VAGUE, 4)
        text = " ".join([*some(SUMMARIES), *remarks, *some(VERDICTS[favourable])])
        return Writing(text, merit, {"justification": remarks[0]})

    reads_favourable = favourable != (style == "muddled")
    most, fewest = (3, 2) if style == "thorough" else (2, 1)
    strengths = some(STRENGTHS, most if reads_favourable else fewest)
    weaknesses = some(WEAKNESSES, fewest if reads_favourable else most)
    passages = {"justification": weaknesses[0]}
    closing = some(VERDICTS[reads_favourable])
    if style in ("rude", "unfair"):
        criterion, phrases = ("offensiveness", INSULTS) if style == "rude" else ("fairness", UNFAIR)
        passages[criterion] = some(phrases)[0]
        closing.insert(0, passages[criterion])
    paragraphs = [*some(SUMMARIES), _listing("Strengths", strengths), _listing("Weaknesses", weaknesses)]
    if style == "thorough":
        paragraphs.append(_listing("Questions", some(QUESTIONS, 2)))
        closing = some(LIMITS) + closing
    return Writing("\n\n".join([*paragraphs, " ".join(closing)]), merit, passages)


def _listing(heading: str, points: list[str]) -> str:
    return "\n- ".join([heading, *points])


class _Blanks:
    """Fills each blank of a phrase afresh."""

    def __init__(self, random: Random, topic: Topic) -> None:
        self._random, self._topic = random, topic

    def __getitem__(self, blank: str) -> object:
        choices = {"few": range(2, 8), "many": range(11, 48), "letter": "ABCD"}.get(blank)
        return self._random.choice(choices) if choices else getattr(self._topic, blank)
