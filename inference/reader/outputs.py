"""What the two networks say of a sentence: a role, then a log-odds for each sign."""

from inference.reader.results import ROLES

# `point` is a specific point about this paper; `accept` and `reject` are outright recommendations; and
# `unfinished` is a sentence that stops short.
SIGNS = (
    "point",
    "unsupported",
    "accept",
    "reject",
    "tone",
    "declines",
    "citation_demand",
    "broken",
    "escalate",
    "unfinished",
)
SIGN = {name: index for index, name in enumerate(SIGNS)}
N_OUTPUTS = len(ROLES) + len(SIGNS)

# The kinds that one sentence can show, whatever the score.
SENTENCE_KINDS = ("tone", "declines", "citation_demand", "broken", "escalate")
MAX_TOKENS = 96
