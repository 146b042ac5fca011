from argparse import ArgumentParser
from typing import Any

from jobs.commands import PeerlensCommand, positive_int
from jobs.errors import UserError
from peerlens.api import tokens
from peerlens.models import ApiToken
from venues.signin import known_account


class Command(PeerlensCommand):
    help = "Create, list or revoke API tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new token that acts as this person")
        create.add_argument("email")
        create.add_argument("--name", default="Command line", help="what will use it")
        create.add_argument(
            "--days", type=positive_int, default=tokens.USUAL_DAYS, help="how long it lasts (%(default)s)"
        )
        create.add_argument("--read-only", action="store_true")
        actions.add_parser("list", help="list everyone's tokens")
        actions.add_parser("revoke", help="revoke a token by its number").add_argument(
            "id", type=positive_int
        )

    def handle(self, **options: Any) -> None:
        if options["action"] == "create":
            terms = {name: options[name] for name in ("name", "days", "read_only")}
            self.say(tokens.create_token(known_account(options["email"]), **terms))
        elif options["action"] == "list":
            for token in ApiToken.objects.select_related("account"):
                rights = "read only" if token.read_only else "read and write"
                self.say(f"{token.pk}\t{token.account}\t{rights}\tuntil {token.expires_at:%F}\t{token.name}")
        elif found := ApiToken.objects.filter(pk=options["id"]).first():
            tokens.revoke_token(found)
            self.say("Revoked.")
        else:
            raise UserError(f"There is no token {options['id']}. `peerlens token list` shows them.")
