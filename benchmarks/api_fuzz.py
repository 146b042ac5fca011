"""Runs schemathesis against a loopback server of its own, which holds the simulated demo.

No worker runs, so jobs only queue: nothing is downloaded, fitted or mailed. The only marketplace is the
server's own practice one, and no field of the API can name another. No conference system is allowed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from tests.support.site import Site, scratch_database

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
LOCKS_ITSELF_OUT = "^(delete_venue|revoke_own_token)$"
BUILD_THE_DEMO = """
from jobs.progress import silent
from peerlens.api.tokens import create_token
from peerlens.demo.building import CHAIR, busiest_reviewer, demo_venue, open_batches
from venues.signin import account_for

venue = demo_venue(silent)
open_batches(venue, silent)
emails = CHAIR, busiest_reviewer(venue).email
print(venue.slug, *(create_token(account_for(email), "Fuzz") for email in emails))
"""


@dataclass(frozen=True)
class Findings:
    passed: bool
    report: str
    statuses: Counter[int]


def fuzz(url: str, token: str, venue: str, *arguments: str, minutes: float = 5) -> Findings:
    """`arguments` go to `schemathesis run`."""
    authorization = f"Bearer {token}"
    with httpx.Client(
        base_url=url, headers={"Authorization": authorization}, trust_env=False, timeout=120
    ) as api:
        document = api.get("/api/v1/openapi.json").json()
        _aim_at_real_rows(api, document, venue)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "openapi.json").write_text(json.dumps(document))
        command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", f"--url={url}"]
        command += [f"--header=Authorization: {authorization}", f"--checks={CHECKS}", "--max-redirects=0"]
        command += ["--suppress-health-check=all", "--generation-database=none", "--request-timeout=120"]
        command += ["--no-color", "--warnings=off", "--report=har", "--report-har-path=calls.har", *arguments]
        env = os.environ | {"NO_PROXY": "*", "no_proxy": "*"}
        done = subprocess.run(
            command, cwd=folder, env=env, capture_output=True, text=True, timeout=60 * minutes
        )
        calls = Path(folder, "calls.har")
        entries = json.loads(calls.read_text())["log"]["entries"] if calls.exists() else []
    statuses = Counter(entry["response"]["status"] for entry in entries)
    return Findings(done.returncode == 0, done.stdout + done.stderr, statuses)


def _aim_at_real_rows(api: httpx.Client, document: dict[str, Any], venue: str) -> None:
    """Random addresses would all end in 404. Schemathesis still tries values outside these."""
    for path, operations in document["paths"].items():
        known: dict[str, list[Any]] = {
            "venue": [venue],
            "table": ["ranking", "grades"],
            "kind": ["csv", "xlsx"],
        }
        lists = [path.replace("{venue}", venue)]
        for name in re.findall("{(id|number)}", path):
            found = {each: _ids(api, each.partition("{")[0]) for each in lists}
            known[name] = sorted({pk for pks in found.values() for pk in pks}) or [1]
            lists = [each.replace(f"{{{name}}}", str(pk)) for each, pks in found.items() for pk in pks]
        for operation in operations.values():
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "path":
                    parameter["schema"] = {
                        "type": parameter["schema"]["type"],
                        "enum": known[parameter["name"]],
                    }


def _ids(api: httpx.Client, path: str) -> list[int]:
    rows = api.get(path, params={"page_size": 4}).json().get("results", [])
    # A reviewer's record has no id of its own, and is addressed by its person's.
    return [row["id"] if "id" in row else row["person"]["id"] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=10, help="random cases for each operation")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=20, help="the limit for each of the three runs")
    options = parser.parse_args()
    common = [f"--max-examples={options.examples}", f"--seed={options.seed}", "--phases=coverage,fuzzing"]
    with tempfile.TemporaryDirectory() as folder, scratch_database() as database:
        site = Site(Path(folder, "home"), database)
        outside = ("EMAIL_URL", "PROLIFIC_TOKEN", "PEERLENS_MTURK_ENDPOINT")
        site.env = {name: value for name, value in site.env.items() if name not in outside}
        site.env |= {
            "PEERLENS_API_CALLS_A_MINUTE": "1000000",
            "PEERLENS_PROLIFIC_ENDPOINT": site.practice_url,
        }
        with site.running("serve", "--no-worker"):
            venue, chair, reviewer = site.evaluate(BUILD_THE_DEMO).split()
            runs = {
                "A reviewer's queue": (reviewer, "--include-tag=queue"),
                "A chair": (chair, f"--exclude-operation-id-regex={LOCKS_ITSELF_OUT}"),
                "Deletion and revocation": (chair, f"--include-operation-id-regex={LOCKS_ITSELF_OUT}"),
            }
            passed = True
            for name, (token, which) in runs.items():
                found = fuzz(site.url, token, venue, which, *common, minutes=options.minutes)
                statuses = ", ".join(
                    f"{count:,} × {status}" for status, count in sorted(found.statuses.items())
                )
                print(f"{name}: {found.statuses.total():,} calls ({statuses})", flush=True)
                if not found.passed:
                    passed = False
                    print(found.report, flush=True)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
