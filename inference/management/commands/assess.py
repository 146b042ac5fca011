from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from inference.assessment import selectors
from inference.assessment.model_files import check_size, keep_model_file
from inference.assessment.options import DEFAULT_ENCODER, Options
from inference.assessment.poor_share import poor_share
from inference.editions import earlier_editions
from inference.models.runs import Run
from jobs.commands import PeerlensCommand, positive_int
from jobs.errors import UserError
from venues.access import Viewer
from venues.models import Venue
from venues.services import get_venue


class Command(PeerlensCommand):
    help = "Assess a venue's reviews with PGPR, learning from earlier editions and from the grades so far."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("venue")
        parser.add_argument(
            "--history",
            metavar="VENUE,...",
            help="earlier venues to learn from (default: this venue's earlier editions; '' for none)",
        )
        parser.add_argument("--slots", type=positive_int, metavar="N", help="places: papers to be accepted")
        parser.add_argument(
            "--encoder",
            default=DEFAULT_ENCODER,
            metavar="NAME|none",
            help="fast (the default), minilm, scibert, none, or any Hugging Face name or folder; "
            "fast:NAME pools that model's token vectors instead of running it",
        )
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument("--model", type=Path, metavar="FILE", help="a saved model to start from")
        parser.add_argument(
            "--save-model",
            type=Path,
            metavar="FILE",
            help="afterwards, train on this venue's decisions too, and save the model for a later edition",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        venue, target = get_venue(given["venue"]), given["save_model"]
        if target and (target.is_dir() or not target.parent.is_dir()):
            raise UserError(f"Cannot write {target}: it must be a file in a folder that exists.")
        if given["history"] is None:
            history = [earlier.slug for earlier in earlier_editions(venue)]
        else:
            history = [slug.strip() for slug in given["history"].split(",") if slug.strip()]
        model_file = _load_model(venue, given["model"]) if given["model"] else ""
        options = Options(history, given["slots"], given["encoder"], given["seed"], model_file)

        from inference.assessment import services

        with self.progress() as progress:
            run = services.assess(venue, options, progress, lambda first: self.say(selectors.summary(first)))
            self._report(run)
            if target:
                try:
                    target.write_bytes(services.save_model(venue, progress).data)
                except OSError as error:
                    raise UserError(f"Cannot write {target}: {error.strerror}.") from error
                self.say(f"Saved the model to {target}.")

    def _report(self, run: Run) -> None:
        found = run.diagnostics
        self.say(selectors.summary(run))
        self.say(
            f"Reviews: {found['reviews']:,}. Graded: {found['graded_reviews']:,}. "
            f"Grades: {found['grades']:,}."
        )
        if (alpha := found["agreement"]["alpha"]) is not None:
            self.say(f"Agreement between graders (Krippendorff's alpha): {alpha:.2f}.")
        if (correlation := found["agreement"]["length_correlation"]) is not None:
            self.say(f"Rank correlation of grades with length: {correlation:.2f}.")
        if found["relevance"] is not None:
            self.say(
                f"Correlation of grades with agreeing with the decision: about {found['relevance']:.2f}."
            )
        if found["gold"]:
            self.say(selectors.gold_note(run))
        if text := found["text_quality"]:
            self.say(
                f"Quality from text: RMSE {text['rmse']:.2f} against {text['constant_rmse']:.2f} "
                f"for a constant, so ungraded reviews get {'an' if text['useful'] else 'no'} estimate."
            )
        if found["grades"] or found["concern"]["learned_from"]:
            self.say(selectors.standards_note(run))
        if share := poor_share(Viewer.operator(run.venue)):
            self.say(str(share))
        for warning in selectors.warnings(run):
            self.warn(warning)


def _load_model(venue: Venue, path: Path) -> str:
    from inference.pgpr.model_file import TrainedModel

    try:
        check_size(path.stat().st_size)
        data = path.read_bytes()
        TrainedModel.from_bytes(data)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return keep_model_file(venue, path.name, data).digest
