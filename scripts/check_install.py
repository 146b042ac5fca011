"""Installs Peerlens as a user would, then runs the demo and the ICLR sequence outside the checkout.

`wheel` builds a wheel and borrows this environment's dependencies, which is quick enough for CI.
`git` installs the last commit from its git URL, with dependencies of its own.
"""

import argparse
import csv
import io
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("PEERLENS_SHARED", ROOT.parent / "shared")) / "data"
READER_KINDS = {
    "escalate",
    "tone",
    "declines",
    "off_topic",
    "broken",
    "citation_demand",
    "mismatch",
    "unsupported",
    "thin",
}


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def install(source: str, folder: Path) -> Path:
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet"]
    if source == "git":
        run(*pip, "--constraint", ROOT / "constraints.txt", f"git+{ROOT.as_uri()}")
    else:
        os.chdir(ROOT)
        run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}")
        run(*pip, "--no-deps", *folder.glob("*.whl"))
        # A folder that is added this way brings no .pth file of its own, so the checkout stays out of reach.
        [packages] = folder.glob("lib/python*/site-packages")
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/peerlens"


def check_demo(peerlens: Path) -> None:
    """Sign in by the chair's link, and open whatever the venue's first page refers to. Then see the flags."""
    with subprocess.Popen([peerlens, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = demo.stdout.readline()
                assert line, f"The demo stopped: {printed}"
                printed += line
            link = re.findall(r"http://\S+/sign-in/\S+", printed)[0]
            with httpx.Client(follow_redirects=True, timeout=60) as browser:
                browser.get(link)
                home = browser.post(link, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
                venue = browser.get(home.url.join(re.findall(r'href="(/v/[^/"]+/)"', home.text)[0]))
                paths = set(re.findall(r'(?:href|src)="(/[^"#]*)"', venue.text))
                assert len(paths) > 8, paths
                for path in paths:
                    browser.get(home.url.join(path)).raise_for_status()
        finally:
            demo.terminate()
    flags = csv.DictReader(io.StringIO(run(peerlens, "export", "demo-2027", "attention")))
    missed = READER_KINDS - {flag["kind"] for flag in flags}
    assert not missed, f"The reader missed the demo's faults of these kinds: {missed}"


def check_iclr(peerlens: Path) -> None:
    for venue in ("iclr2017", "iclr2018"):
        files = [DATA / venue / name for name in ("papers.csv", "reviews.csv")]
        run(peerlens, "import", venue, *files, "--accept-from", 6)
    run(peerlens, "import-grades", "iclr2018", DATA / "iclr2018/grades.csv")
    run(peerlens, "assess", "iclr2018", "--history", "iclr2017", "--encoder", "none")
    run(peerlens, "rank", "iclr2018", "--slots", 336, "--method", "bopa")
    reviews = list(csv.DictReader(io.StringIO(run(peerlens, "export", "iclr2018", "reviews"))))
    assert len(reviews) > 2000 and all(0 <= float(review["conformity"]) <= 1 for review in reviews)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git"])
    source = parser.parse_args().source
    for name in list(os.environ):
        if name.startswith(("PEERLENS_", "DJANGO_")) or name in ("PYTHONPATH", "DATABASE_URL", "EMAIL_URL"):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        peerlens = install(source, Path(scratch, "venv"))
        os.chdir(scratch)
        os.environ["PEERLENS_HOME"] = "home"
        for name, check in [("the demo", check_demo), ("the ICLR sequence", check_iclr)]:
            if check is check_iclr and not DATA.is_dir() and not os.environ.get("CI"):
                print(f"{source}: skipped {name}, since {DATA} is not there")
                continue
            start = time.monotonic()
            check(peerlens)
            print(f"{source}: {name} ran in {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()
