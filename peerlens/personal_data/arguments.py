"""How both commands name a person."""

from argparse import ArgumentParser
from typing import Any

from peerlens.personal_data.people import GRADER, REVIEWER, Person, find_person
from venues.services import get_venue


def add_person_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("person", metavar="PERSON", help="an email or a profile id or, with --venue, any id")
    parser.add_argument("--venue", help="where the id is known; the person is still found at every venue")
    parser.add_argument("--as", dest="kind", choices=[REVIEWER, GRADER], help="if the id could be either")


def person_from(options: dict[str, Any]) -> Person:
    venue = get_venue(options["venue"]) if options["venue"] else None
    return find_person(options["person"], venue, options["kind"] or "")
