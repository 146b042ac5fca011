"""Reading on several cores. One process cannot use them, since much of the work is in Python."""

import subprocess
from contextlib import suppress

from inference.reading.texts import PIECE, unread_texts
from jobs.progress import Progress, silent
from jobs.supervisor import peerlens_command, start_child
from venues.models import Venue

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
REPORT_SECONDS = 2


def read_in_processes(venue: Venue, *, encoder: bool, processes: int, progress: Progress = silent) -> None:
    """A head start for `read_venue`, which reads whatever these leave and reports what went wrong."""
    unread = unread_texts(venue, encoder=encoder)
    total = unread.count()
    processes = min(processes, total // PIECE)
    if processes < 2:
        return
    command = peerlens_command("read", venue.slug, "--share", f"--encoder={'minilm' if encoder else 'none'}")
    children = [start_child(command, ONE_THREAD, quiet=True) for _ in range(processes)]
    try:
        for child in children:
            while child.poll() is None:
                progress("Reading the reviews", total - unread.count(), total)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(REPORT_SECONDS)
    finally:
        for child in children:
            child.terminate()
            child.wait()
