"""Studies and submissions as Prolific keeps them, and what a participant can do with them."""

import secrets

from crowd.practice.hits import WorkerError
from crowd.practice.store import Record, Store, fee_on

FEE_PER_MILLE = 333
AUTO_APPROVAL_SECONDS = 21 * 24 * 3600
FINISHED = ("AWAITING REVIEW", "APPROVED")


def new_id() -> str:
    return secrets.token_hex(12)


def fee(cents: int) -> int:
    return fee_on(cents, FEE_PER_MILLE)


def submissions(store: Store, study: Record) -> list[Record]:
    return [age(store, study, work) for work in store.all("submission", study["id"])]


def age(store: Store, study: Record, work: Record) -> Record:
    """Let the deadlines that have passed have their effect."""
    if work["status"] == "ACTIVE" and work["started"] + 60 * study["maximum_allowed_time"] < store.now():
        store.change(work, status="TIMED-OUT")
    elif work["status"] == "AWAITING REVIEW" and work["completed"] + AUTO_APPROVAL_SECONDS < store.now():
        approve(store, study, work)
    return work


def approve(store: Store, study: Record, work: Record) -> None:
    store.change(work, status="APPROVED")
    reward = study["reward"]
    store.charge("prolific", work["id"], "reward", reward, fee(reward), worker=work["participant"])
    if study["status"] == "AWAITING REVIEW" and not awaits_review(store, study):
        store.change(study, status="COMPLETED")


def awaits_review(store: Store, study: Record) -> bool:
    return any(work["status"] == "AWAITING REVIEW" for work in store.all("submission", study["id"]))


def free_place(store: Store, study: Record, work: Record, status: str, **details: str) -> None:
    """Return or reject work. A study that was full pauses itself, and a stopped one may now be over."""
    store.change(work, status=status, **details)
    if study["status"] == "AWAITING REVIEW" and not study.get("stopped"):
        store.change(study, status="PAUSED")
    elif study["status"] == "AWAITING REVIEW" and not awaits_review(store, study):
        store.change(study, status="COMPLETED")


def stop(store: Store, study: Record) -> None:
    """It is final, though the status is the same as a full study's while any work is unreviewed."""
    store.change(
        study, status="AWAITING REVIEW" if awaits_review(store, study) else "COMPLETED", stopped=True
    )


def places_left(store: Store, study: Record) -> int:
    taken = sum(work["status"] in ("ACTIVE", *FINISHED) for work in submissions(store, study))
    return study["total_available_places"] - taken


def start(store: Store, study: Record, participant: str) -> Record:
    """Give the participant a place, or the place that they already hold."""
    for work in submissions(store, study):
        if work["participant"] == participant:
            if work["status"] == "ACTIVE":
                return work
            raise WorkerError("You have already taken part in this study.")
    if study["status"] != "ACTIVE" or places_left(store, study) <= 0:
        raise WorkerError("This study has no places left.")
    return store.add(
        "submission", new_id(), study["id"], participant=participant, status="ACTIVE", started=store.now()
    )


def study_url(study: Record, work: Record) -> str:
    url = study["external_study_url"]
    values = {"PROLIFIC_PID": work["participant"], "STUDY_ID": study["id"], "SESSION_ID": work["id"]}
    for name, value in values.items():
        url = url.replace("{{%" + name + "%}}", value)
    return url


def complete(store: Store, submission_id: str, code: str) -> Record:
    """Any code is taken, right or wrong, as on Prolific."""
    study, work = _submission(store, submission_id, "ACTIVE")
    store.change(work, status="AWAITING REVIEW", completed=store.now(), code=code or "NOCODE")
    finished = sum(other["status"] in FINISHED for other in submissions(store, study))
    if study["status"] == "ACTIVE" and finished >= study["total_available_places"]:
        store.change(study, status="AWAITING REVIEW")
    return work


def give_back(store: Store, submission_id: str) -> None:
    study, work = _submission(store, submission_id, "ACTIVE", "AWAITING REVIEW")
    free_place(store, study, work, "RETURNED")


def _submission(store: Store, submission_id: str, *statuses: str) -> tuple[Record, Record]:
    work = store.get("submission", submission_id)
    study = store.get("study", work["parent"]) if work else None
    if not work or not study:
        raise WorkerError("You have no study in progress.")
    if age(store, study, work)["status"] not in statuses:
        raise WorkerError(f"Your submission is already {work['status'].lower()}.")
    return study, work
