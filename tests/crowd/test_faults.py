import re
import subprocess
import sys

from tests.support.needs import ROOT


def test_a_small_fault_run_ends_with_the_books_in_order():
    """Calls fail, forms come twice and the real worker is killed. The run audits itself."""
    small = ["--reviews=9", "--timeout=0.25", "--calls-a-life=30"]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.crowd_faults", *small], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for figure in ("Worker killed", r"Failed or timed out \(after taking effect\)", "Our ledger"):
        assert len(re.findall(rf"{figure} +[1-9]", done.stdout)) == 2, done.stdout
    assert len(re.findall("People who left +[1-9]", done.stdout)) == 3, done.stdout
