import random
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from crowd.peers.matching import Need, match

PEOPLE = range(6)
some_people = st.lists(st.sampled_from(PEOPLE), unique=True, max_size=4)
some_needs = st.lists(
    st.builds(Need, st.integers(0, 3), some_people, st.none() | some_people), min_size=1, max_size=9
)
some_loads = st.fixed_dictionaries(dict.fromkeys(PEOPLE, st.integers(0, 2)))


def allowed(need, person):
    return person not in need.barred and (need.candidates is None or person in need.candidates)


def most_places(needs, loads, cap, each):
    """By maximum flow: source, needs, people, sink."""
    first_person = 1 + len(needs)
    sink = first_person + len(PEOPLE)
    capacity = np.zeros((sink + 1, sink + 1), dtype=np.int32)
    for row, need in enumerate(needs, 1):
        capacity[0, row] = min(need.wanted, each)
        capacity[row, first_person:sink] = [allowed(need, person) for person in PEOPLE]
    capacity[first_person:sink, sink] = [max(cap - loads[person], 0) for person in PEOPLE]
    return maximum_flow(csr_array(capacity), 0, sink).flow_value


@settings(max_examples=300)
@given(some_needs, some_loads, st.integers(1, 4), st.integers(0, 99))
def test_it_keeps_every_rule_and_fills_as_many_places_as_can_be(needs, loads, cap, seed):
    graders = match(needs, loads, cap, random.Random(seed))

    for need, people in zip(needs, graders, strict=True):
        assert len(set(people)) == len(people) <= need.wanted
        assert all(allowed(need, person) for person in people)
    for person, count in Counter(person for people in graders for person in people).items():
        assert loads[person] + count <= cap
    for each in (1, 2, 3):
        assert sum(min(len(people), each) for people in graders) == most_places(needs, loads, cap, each)


def test_work_is_spread_evenly():
    needs = [Need(3, barred={index % 40}) for index in range(200)]
    graders = match(needs, dict.fromkeys(range(40), 0), 100, random.Random(0))
    counts = Counter(person for people in graders for person in people)
    assert len(counts) == 40 and max(counts.values()) - min(counts.values()) <= 2


def test_the_first_needs_are_served_when_people_run_short():
    graders = match([Need(2)] * 5, dict.fromkeys(range(3), 0), 1, random.Random(0))
    assert [len(people) for people in graders] == [1, 1, 1, 0, 0]


def test_a_discreet_need_leaves_no_trace_in_the_other_assignments():
    others, loads = [Need(2)] * 12, dict.fromkeys(range(10), 0)
    hidden, *rest = match([Need(2, discreet=True), *others], loads, 4, random.Random(1))
    assert len(hidden) == 2
    assert rest == match(others, loads, 4, random.Random(1))


def test_a_discreet_need_never_takes_more_than_half_of_those_who_could_grade_it():
    [graders] = match([Need(3, barred={0}, discreet=True)], dict.fromkeys(range(4), 0), 5, random.Random(0))
    assert len(graders) == 1
    again = Need(2, barred={0, *graders}, discreet=True, held=1)
    assert match([again], dict.fromkeys(range(4), 0), 5, random.Random(0)) == [[]]
