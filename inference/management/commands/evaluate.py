from collections.abc import Iterable
from typing import Any

from django.core.management.base import CommandParser

from inference.evaluation import display
from inference.evaluation.selectors import evaluable_assessment, one_sided_warning
from inference.models.runs import Run
from inference.ranking.evaluation import ranking_evaluation
from inference.runs import latest_run
from inference.staleness import stale_reason
from jobs.commands import PeerlensCommand
from venues.access import Viewer
from venues.models import Venue
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Score the latest assessment and ranking against the venue's decisions, beside the baselines."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("venue")

    def handle(self, *args: Any, **options: Any) -> None:
        venue = get_venue(options["venue"])
        ranking = ranking_evaluation(Viewer.operator(venue))
        if venue.simulated:
            self.say("This venue is simulated, and so is every figure below.\n\n")
        if warning := one_sided_warning(Viewer.operator(venue)):
            self.warn(warning)
        if ranking is None or latest_run(venue, Run.Kind.ASSESSMENT):
            self._evaluate_assessment(venue)
        for line in ranking.lines() if ranking else ():
            self.say(line)

    def _evaluate_assessment(self, venue: Venue) -> None:
        if stale := stale_reason(evaluable_assessment(venue)):
            self.warn(f"The assessment is out of date. {stale}")

        from inference.evaluation.services import evaluate

        with self.progress() as progress:
            report = evaluate(venue, progress).diagnostics
        self.say(
            "Predicting whether a review agrees with the decision. Under each figure is its 95% interval.\n\n"
        )
        for key, subset in report["reviews"].items():
            title = f"{display.SUBSETS[key]} ({subset['reviews']:,})"
            self._table(title, display.METRICS.values(), display.method_rows(subset))
            if subset["curve"]:
                points = (
                    f"{point['share']:.0%}: {point['accuracy']['value']:.3f}" for point in subset["curve"]
                )
                self.say(f"Accuracy by the share of graded reviews used: {', '.join(points)}")
            self.say(display.verdict(subset) + "\n\n")
        for key, subset in report["decisions"].items():
            title = f"{display.PAPER_SUBSETS[key]} ({subset['papers']:,})"
            self._table(
                title, ["Right, by the accepting score", "Right, by places"], display.decision_rows(subset)
            )
            self.say()

    def _table(self, title: str, columns: Iterable[str], rows: list[dict[str, Any]]) -> None:
        lines = [[title, *columns]]
        for row in rows:
            values, intervals = zip(*row["cells"], strict=True)
            lines += [[row["name"], *values], ["", *(text.replace(" to ", "..") for text in intervals)]]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            self.say("  ".join(map(str.ljust, line, widths)).rstrip())
