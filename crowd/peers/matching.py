"""Decides who grades what. Ids in, ids out: nothing here touches the database."""

import random
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice


@dataclass(frozen=True, slots=True)
class Need:
    """A review's call for graders."""

    wanted: int
    barred: Collection[int] = ()
    candidates: Sequence[int] | None = None  # None for anyone
    # Its writer can see people's workloads, so those must not depend on who gets this review.
    discreet: bool = False
    held: int = 0  # graders that it has already


def match(needs: Sequence[Need], loads: Mapping[int, int], cap: int, rng: random.Random) -> list[list[int]]:
    """The graders of each need, from the people in `loads`, of whom none ends with more than `cap`.

    Every need gets a first grader before any gets a second, in the order given, and each place goes to
    someone with the least to do. A place that nobody is free for is filled by a swap if one exists.
    Discreet needs come last, so that they leave no trace in the others.
    """
    matching = _Matching(needs, loads, cap, rng)
    ordinary = [index for index, need in enumerate(needs) if not need.discreet]
    for place in range(max((need.wanted for need in needs), default=0)):
        ordinary = [index for index in ordinary if needs[index].wanted > place and matching.fill(index)]
    for index, need in enumerate(needs):
        if need.discreet:
            matching.draw(index)
    return matching.graders


def most_graders(need: Need, loads: Mapping[int, int], cap: int) -> int:
    """How many graders one need could get, if no other competed for them."""
    people = loads if need.candidates is None else need.candidates
    free = (person for person in people if loads.get(person, cap) < cap and person not in need.barred)
    share = 2 if need.discreet else 1
    return len(list(islice(free, share * need.wanted))) // share


class _Matching:
    def __init__(self, needs: Sequence[Need], loads: Mapping[int, int], cap: int, rng: random.Random) -> None:
        self.needs, self.cap, self.rng = needs, cap, rng
        self.graders: list[list[int]] = [[] for _ in needs]
        self.loads = dict(loads)
        self.given: dict[int, list[int]] = defaultdict(list)
        # Those with room, by load. Picking at random within a load keeps the order of needs a secret.
        self.free: dict[int, list[int]] = {}
        self.slots: dict[int, int] = {}
        for person in self.loads:
            self._shelve(person)
        # No chain of swaps through these people can end with someone who has room, now or later.
        self.dead_ends: set[int] = set()

    def fill(self, index: int) -> bool:
        if not self.free:
            return False
        person = self._least_loaded(index)
        if person is None:
            return self._swap_in(index)
        self._give(index, person)
        self._add_load(person)
        return True

    def draw(self, index: int) -> None:
        """Pick by lot from at least twice as many people, so that nobody is known by elimination."""
        need = self.needs[index]
        pool = [person for person in self._allowed(index) if self.loads[person] < self.cap]
        for person in self.rng.sample(pool, min(need.wanted, max(len(pool) - need.held, 0) // 2)):
            self._give(index, person)
            self._add_load(person)

    def _least_loaded(self, index: int) -> int | None:
        need, taken = self.needs[index], self.graders[index]
        if need.candidates is not None:
            pool = [person for person in self._allowed(index) if self.loads[person] < self.cap]
            return min(pool, key=lambda person: (self.loads[person], self.rng.random()), default=None)
        for load in sorted(self.free):
            people = self.free[load]
            start = self.rng.randrange(len(people))
            for step in range(len(people)):
                person = people[start - step]
                if person not in need.barred and person not in taken:
                    return person
        return None

    def _allowed(self, index: int) -> Iterator[int]:
        need, taken = self.needs[index], self.graders[index]
        for person in self.loads if need.candidates is None else need.candidates:
            if person in self.loads and person not in need.barred and person not in taken:
                yield person

    def _swap_in(self, start: int) -> bool:
        """Find an augmenting path: a full person takes `start` and hands a review on, and so forth."""
        takes: dict[int, int] = {}  # the need that each person reached would take
        freed_by: dict[int, int | None] = {start: None}  # who would hand each need on
        queue = deque([start])
        while queue:
            index = queue.popleft()
            for person in self._allowed(index):
                if person in takes or person in self.dead_ends:
                    continue
                takes[person] = index
                for held in self.given[person]:
                    if held in freed_by:
                        continue
                    freed_by[held] = person
                    if (last := self._least_loaded(held)) is not None:
                        self._shift(held, last, takes, freed_by)
                        return True
                    queue.append(held)
        self.dead_ends.update(takes)
        return False

    def _shift(
        self, index: int, person: int, takes: Mapping[int, int], freed_by: Mapping[int, int | None]
    ) -> None:
        self._add_load(person)
        self._give(index, person)
        while (giver := freed_by[index]) is not None:
            self.graders[index].remove(giver)
            self.given[giver].remove(index)
            index = takes[giver]
            self._give(index, giver)

    def _give(self, index: int, person: int) -> None:
        self.graders[index].append(person)
        self.given[person].append(index)

    def _add_load(self, person: int) -> None:
        people, slot = self.free[self.loads[person]], self.slots[person]
        people[slot] = people[-1]
        self.slots[people[slot]] = slot
        people.pop()
        if not people:
            del self.free[self.loads[person]]
        self.loads[person] += 1
        self._shelve(person)

    def _shelve(self, person: int) -> None:
        if self.loads[person] < self.cap:
            people = self.free.setdefault(self.loads[person], [])
            self.slots[person] = len(people)
            people.append(person)
