"""The arguments of `peerlens batch`. Each action is carried out by the command's method of that name."""

from argparse import ArgumentParser, ArgumentTypeError
from decimal import Decimal

from crowd.channels import CHANNELS, channel_class
from crowd.decisions import Action, Answer
from crowd.forms import amount_in
from crowd.models import Batch
from crowd.peers.passing_on import When
from inference.selection import Strategy
from jobs.commands import positive_int
from jobs.errors import UserError


def amount(text: str) -> Decimal:
    try:
        return amount_in(text.lstrip("$£€"))
    except UserError as error:
        raise ArgumentTypeError(str(error)) from None


def percentage(text: str) -> float:
    if not 0 < float(text) <= 100:
        raise ArgumentTypeError(f"{text} is not above 0 and up to 100")
    return float(text)


# The options of `create` that set a field of Batch.
TERMS: dict[str, tuple[str, dict]] = {
    "name": ("--name", {}),
    "graders_per_review": ("--graders", {"type": positive_int, "help": "for each review (default 3)"}),
    "reward": ("--reward", {"type": amount, "help": "for one review (default 1.80; on a link 0)"}),
    "currency": ("--currency", {"help": "of a link's rewards (default USD)"}),
    "minutes": ("--minutes", {"type": positive_int, "help": "expected for one review (default 12)"}),
    "reviews_per_person": (
        "--per-person",
        {"type": positive_int, "help": "reviews (committee 10, Prolific 3, link 5)"},
    ),
    "budget": ("--budget", {"type": amount, "help": "hard limit (default: the cost plus a quarter)"}),
    "days_open": ("--days", {"type": positive_int, "help": "that the batch stays open (default 7)"}),
    "contact": ("--contact", {"help": "email address that workers see (default: a chair's)"}),
    "consent_text": ("--consent", {"help": "text that workers agree to"}),
    "doubtful": (
        "--doubtful",
        {"choices": Batch.Doubtful.values, "help": "pay for it, or hold it for a person"},
    ),
    "exclude_marked": (
        "--exclude-marked",
        {"action": "store_true", "help": "leave out fast or identical work"},
    ),
    "stop_at_sd": (
        "--stop-at-sd",
        {"type": float, "help": "stop grading a review once its quality is this sure"},
    ),
}


def add_actions(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, summary: str, *, takes_venue: bool = False) -> ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary)
        if takes_venue:
            added.add_argument("batch", nargs="?", help="a batch's number or a venue (default: all)")
        else:
            added.add_argument("batch", help="its number")
        return added

    _add_terms(actions.add_parser("create", help="save a draft and show its cost"))
    publish = action("publish", "put a draft out for grading")
    publish.add_argument("--confirm-cost", type=amount, default=Decimal(0), help="as `create` showed it")
    publish.add_argument(
        "--statement",
        choices=Batch.Statement.values,
        default="",
        help="the chair states that the reviews are public, or that their writers agreed",
    )
    action("sync", "collect work, pay for it and replace what was left out", takes_venue=True)
    action("status", "show progress and spend", takes_venue=True)
    action("pause", "offer no work for now")
    action("resume", "offer work again")
    action("stop", "offer no more work, or discard a draft")
    action("extend", "keep a batch open longer").add_argument("--days", type=positive_int, required=True)
    action("budget", "change the hard budget").add_argument("amount", type=amount)
    pass_on = action("pass-on", "offer a committee batch's reviews that lack a grader to the whole committee")
    pass_on.add_argument(
        "--when",
        choices=list(When),
        default=When.ONCE,
        help="`always` also passes on later ones (default once)",
    )
    pass_on.add_argument("--per-person", type=positive_int, help="raise the cap on reviews a person")
    rehearse = action("rehearse", "let simulated workers do a practice batch")
    rehearse.add_argument("--seed", type=int, default=0)
    rehearse.add_argument("--limit", type=positive_int, help="stop after this many places")

    action("queue", "list what a person must decide")
    decide = action("decide", "pay for, reject or reverse one piece of work")
    bonus = action("bonus", "give a bonus")
    for each in (decide, bonus):
        each.add_argument("assignment", help="its number in `queue`, or its id in `ledger`")
        each.add_argument("--reason", default="", help="the worker reads it")
    decide.add_argument("decision", choices=Action.values)
    bonus.add_argument("amount", type=amount)
    bonus.add_argument("--key", help="any new word, to give the same amount a second time")
    resolve = action("resolve", "close a mismatch in the queue")
    resolve.add_argument("case", metavar="mismatch", type=positive_int)
    resolve.add_argument("answer", choices=Answer.values)
    action("ledger", "write the payments as CSV")

    link = action("link", "add or revoke an open link")
    either = link.add_mutually_exclusive_group(required=True)
    either.add_argument("--cap", type=positive_int, help="add a link for this many people")
    either.add_argument("--revoke", type=positive_int, metavar="LINK")
    link.add_argument("--days", type=positive_int)
    link.add_argument("--label", default="")
    action("codes", "write a paid link's access codes as CSV")
    owed = action("owed", "write who is owed what on an open link, as CSV")
    owed.add_argument(
        "--mark-paid", type=amount, metavar="TOTAL", help="record that you paid all that is owed"
    )


def _add_terms(create: ArgumentParser) -> None:
    create.add_argument("venue")
    create.add_argument("--channel", choices=list(CHANNELS), default="mturk", help="(default mturk)")
    which = create.add_mutually_exclusive_group()
    which.add_argument(
        "--top", type=positive_int, help="this many of the reviews that the model is least sure of"
    )
    which.add_argument("--percent", type=percentage, help="this share of them")
    which.add_argument("--all", action="store_true", help="all reviews")
    which.add_argument("--reviews", metavar="ID,...", help="these reviews")
    orders = [name for name in Strategy.values if name not in (Strategy.ALL, Strategy.PICKED)]
    create.add_argument(
        "--strategy", choices=orders, help="which come first (default entropy; concern finds poor reviews)"
    )
    create.add_argument(
        "--random-share", type=float, metavar="SHARE", help="concern: the part drawn at random (default 0.1)"
    )
    create.add_argument(
        "--fixed-graders",
        action="store_true",
        help="concern: give every review all its graders, even once its verdict is clear",
    )
    create.add_argument(
        "--practice",
        action="store_true",
        help="use play money (default: real money, if a real marketplace is set up)",
    )
    for name, (flag, options) in TERMS.items():
        shown: dict = {} if {"action", "choices"} & options.keys() else {"metavar": flag[2:].upper()}
        create.add_argument(flag, dest=name, **options, **shown)
    create.add_argument("--gold", action="append", default=[], metavar="REVIEW=GRADE", help="a known grade")
    who = create.add_argument_group("who may take part on a marketplace")
    who.add_argument("--masters", action="store_true", help="MTurk's Masters only")
    who.add_argument("--min-approval", type=positive_int, metavar="PERCENT")
    who.add_argument("--min-approved", type=positive_int, metavar="TASKS")
    who.add_argument("--countries", metavar="US,GB")
    who.add_argument("--qualifications", dest="custom", metavar="ID,...", help="your own, on MTurk")
    for name in CHANNELS:
        channel_class(name).add_arguments(create)
