from dataclasses import replace

import pytest

from desk.changes.selectors import net_crossings
from inference.ranking import crossings
from inference.ranking.crossings import Side, beyond_noise
from inference.ranking.options import Options
from inference.ranking.services import rank
from inference.ranking.store import load_standings
from tests.support.factories import relate, viewer_of
from venues.services import mark_changed


def crossed(venue):
    return {
        entry.paper.external_id: entry.after.split()[0] for entry in venue.history.filter(what="crossing")
    }


def test_a_paper_that_rises_crosses_and_so_does_the_one_that_it_displaces(venue, run, papers, chair):
    old = dict(papers[7].reviews.values_list("pk", "score"))
    papers[7].reviews.update(score=10)
    mark_changed(venue)
    rank(venue, Options(3))
    assert crossed(venue) == {"P7": "above", "P2": "below"}
    relate(chair, papers[0])  # without it, P2 is third again
    assert [(each.paper, each.after) for each in net_crossings(viewer_of(chair), None)] == [
        (papers[7], "above the line")
    ]
    chair.relations.all().delete()
    for pk, score in old.items():
        papers[7].reviews.filter(pk=pk).update(score=score)
    rank(venue, Options(3))
    assert venue.history.count() == 4 and not net_crossings(viewer_of(chair), None)


@pytest.mark.parametrize("options", [Options(5), Options(3, seed=1)])
def test_other_places_or_another_seed_cross_nothing(venue, run, options):
    rank(venue, options)
    assert not crossed(venue)


def test_a_swap_within_the_noise_is_not_noted_but_small_steps_add_up(venue, run):
    standings = load_standings(run)
    swapped = standings.paper[[0, 1, 3, 2, 4, 5, 6, 7]]

    def note(paper, third):
        chances = standings.p_accept.copy()
        chances[2:4] = third, 1 - third
        later = replace(standings, paper=paper, p_accept=chances, ess=standings.ess * 0 + 1000)
        previous, run.fingerprint = type(run).objects.get(pk=run.pk), str(third)
        crossings.note_crossings(run, later, previous)

    note(standings.paper, 0.51)
    for third in (0.51, 0.56):
        note(swapped, third)
        assert not crossed(venue)
    note(swapped, 0.61)
    assert crossed(venue) == {"P3": "above", "P2": "below"}


def test_a_noisy_run_needs_a_larger_move():
    assert beyond_noise(Side(False, 0.4, 0.24 / 4000), Side(True, 0.6, 0.24 / 4000))
    assert not beyond_noise(Side(False, 0.4, 0.24 / 50), Side(True, 0.6, 0.24 / 50))
