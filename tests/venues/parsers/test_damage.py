"""However a file is damaged, it is imported or refused with a message. Nothing else may be raised."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.errors import UserError
from tests.support.exports import (
    PLAIN,
    as_csv,
    as_json,
    as_spreadsheet_xml,
    as_xlsx,
    as_zip,
    cmt_tracks,
    easychair_tables,
    hotcrp_json,
    look,
    openreview_groups,
    openreview_notes,
)

pytestmark = pytest.mark.django_db
TREES = [hotcrp_json(), {"notes": openreview_notes(), "groups": openreview_groups()}]
FILES = [
    as_csv(PLAIN),
    as_csv(easychair_tables()["review"]),
    as_spreadsheet_xml(**cmt_tracks()),
    as_xlsx(Reviews=PLAIN),
    as_zip({"reviews.csv": as_csv(PLAIN)}),
    *map(as_json, TREES),
]


def assert_read_or_refused(content):
    with suppress(UserError):
        preview = json.dumps(look({"file": content}, accept_from="1"), allow_nan=False)
        assert "\\u0000" not in preview  # which PostgreSQL could not store


@given(st.sampled_from(FILES), st.randoms(use_true_random=True))
def test_damaged_bytes(content, random):
    at = random.randrange(len(content))
    junk = bytes(random.choices(b'\0\xff\n",;<>{}[]:0-9ax', k=random.randrange(3)))
    assert_read_or_refused(content[:at] + junk + content[at + random.choice([0, 1, 2, 40]) :])


def places(tree):
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ():
        yield tree, key
        yield from places(tree[key])


@given(st.sampled_from(TREES), st.randoms(use_true_random=True))
def test_values_of_the_wrong_type(tree, random):
    tree = json.loads(json.dumps(tree))
    for parent, key in random.sample(list(places(tree)), 4):
        parent[key] = random.choice(
            [None, True, -1, 2.5, "", "\0", "é", [], [[1]], {}, {"value": {}}, [None]]
        )
    assert_read_or_refused(as_json(tree))


def test_half_an_emoji_does_not_spoil_a_file():
    content = as_json(TREES[1]).replace(b"Report ra.", rb"Report \ud83d a \ude00 b \ud83d\ude00 \\ud83d")
    assert look({"file": content}, accept_from="1")["sample"]["text"].endswith(r"b 😀 \ud83d")
