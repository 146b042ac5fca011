"""What an OpenReview venue calls its committee, and so what each of a paper's groups is."""

import re
from typing import NamedTuple

from venues.parsers.containers.objects import Object, as_list, dig

OF_A_PAPER = re.compile(r".+/[A-Za-z_]+(\d+)/([^/]+)")
USUAL_SIGNATURE = re.compile(r"(?P<reviewer>AnonReviewer\d+|[A-Za-z_]*Reviewer_\w+)|Area_Chair_?\w+")
# Each role's keys in the venue's group: its name, the start of its signatures, and further names.
KEYS = {
    "reviewer": ("reviewers_name", "reviewers_anon_name", "submission_reviewer_roles"),
    "area_chair": ("area_chairs_name", "area_chairs_anon_name", "submission_area_chair_roles"),
    "senior": ("senior_area_chairs_name", "", ""),
    "author": ("authors_name", "", ""),
}
USUAL_NAMES = {"Reviewers": "reviewer", "Area_Chairs": "area_chair", "Senior_Area_Chairs": "senior"}
USUAL_NAMES |= {"Authors": "author"}


class Group(NamedTuple):
    paper: str  # its number
    role: str  # a key of KEYS
    is_signature: bool  # one person's anonymous group, and not all who have the role


def settings_of(content: Object, key: str) -> list[str]:
    """A setting of the venue's group, which may be one name or a list of them."""
    return [name for name in as_list(dig(content, key, "value")) if name and isinstance(name, str)]


class Committee:
    def __init__(self, content: Object) -> None:
        """`content` is that of the venue's group, or empty."""
        self.roles = dict(USUAL_NAMES)
        prefixes: dict[str, str] = {}
        for role, (name, anonymous, further) in KEYS.items():
            names = settings_of(content, name) + settings_of(content, further)
            self.roles |= dict.fromkeys(names, role)
            starts = [f"{each.removesuffix('s')}_" for each in names] + settings_of(content, anonymous)
            prefixes |= dict.fromkeys(starts, role)
        self._prefixes = sorted(prefixes.items(), key=lambda pair: -len(pair[0]))

    def group(self, group_id: str) -> Group | None:
        """None unless the group is of one paper's committee or authors."""
        if not (found := OF_A_PAPER.fullmatch(group_id)):
            return None
        paper, name = found.groups()
        if name in self.roles:
            return Group(paper, self.roles[name], False)
        if role := next((role for prefix, role in self._prefixes if name.startswith(prefix)), ""):
            return Group(paper, role, True)
        if usual := USUAL_SIGNATURE.fullmatch(name):
            return Group(paper, "reviewer" if usual["reviewer"] else "area_chair", True)
        return None

    def is_signature(self, group_id: str) -> bool:
        return bool((group := self.group(group_id)) and group.is_signature)

    def role_of_edges(self, invitation: str) -> str:
        """The role in an invitation such as `VENUE/Reviewers/-/Assignment`, or empty if it is not known."""
        return self.roles.get(invitation.partition("/-/")[0].rpartition("/")[2], "")
