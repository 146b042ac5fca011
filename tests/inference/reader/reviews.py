"""Simulated reviews, in words that the model never trained on."""

from inference.reader.results import Levels

TEN = Levels(tuple(map(float, range(1, 11))), tuple(map(str, range(1, 11))), 5.5)

SUMMARY = (
    "This paper proposes a cache eviction policy that learns from past misses. "
    "The authors train a small predictor offline and consult it on every insertion. "
    "The policy is evaluated on four storage traces."
)
POINTS = (
    "The predictor in Section 3 is trained on the same traces that Table 2 reports, so it may leak. "
    "The comparison omits LRU-K, which handles the scans in the second trace without any training. "
    "Figure 4 shows only the mean latency, although eviction mostly affects the tail. "
    "How long does one prediction take, compared with the 80 microseconds of a flash read? "
    "Please report the hit rate when the cache holds under 1% of the working set. "
    "The proof of Lemma 1 assumes independent requests, which the bursts in Figure 2 contradict."
)
SOUND = f"{SUMMARY}\n\n{POINTS}"
GLOWING = (
    f"{SUMMARY} This is an excellent paper, and I enjoyed reading it. The idea is elegant and novel. "
    "The experiments are thorough and convincing, and the results are impressive. It is very well written."
)
DAMNING = (
    f"{SUMMARY} Unfortunately, the paper is poorly written and very hard to follow. "
    "The experiments are weak and unconvincing, and no baselines are compared. "
    "The contribution is unclear and the claims are not supported."
)

SUBJECTS = (
    ("cache eviction", "flash storage", "miss predictor"),
    ("protein folding", "residue contacts", "coevolution signal"),
    ("spam filtering", "mailbox headers", "sender reputation"),
    ("robot grasping", "tactile sensors", "gripper torque"),
    ("music transcription", "piano recordings", "onset detector"),
    ("wildfire spread", "satellite imagery", "wind simulator"),
    ("query planning", "relational joins", "cardinality sketch"),
    ("sign language", "hand skeletons", "gloss decoder"),
    ("auction pricing", "sealed bids", "reserve mechanism"),
    ("tumour segmentation", "liver scans", "lesion annotator"),
)


def title_on(subject):
    return "{} for {} with a {}".format(*subject).capitalize()


def review_on(subject, variant):
    """Each has its own wording, so that none of it looks like a form's."""
    task, data, part = subject
    openings = (
        f"This paper studies {task} on {data}, and introduces a {part}.",
        f"The authors add a {part} to improve {task} for {data}.",
        f"The submission is about {task}; its main idea is a {part} built from {data}.",
    )
    return (
        f"{openings[variant]} The {part} is tuned on the {data} that Table {variant + 1} reports, "
        f"so the gain in {task} may be leakage. How does the {part} behave when {variant + 2}0% of the "
        f"{data} are missing? Section {variant + 3} compares with no earlier method for {task}, although "
        f"several use a {part}. Please report the variance of the {part} over {variant + 3} seeds."
    )


def kinds(result):
    return {finding.kind for finding in result.findings}
