"""HITs and assignments as MTurk keeps them, and what a worker can do with them."""

import secrets
from collections import Counter
from urllib.parse import urlencode
from xml.sax.saxutils import escape

from crowd.practice.store import Record, Store, fee_on

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
MASTERS = {"2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6"}
HANDED_IN = ("Submitted", "Approved", "Rejected")
ANSWERS_NAMESPACE = (
    "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2005-10-01/QuestionFormAnswers.xsd"
)


class WorkerError(Exception):
    """What the marketplace tells a worker who cannot do what they asked."""


def new_id() -> str:
    return "3" + secrets.token_hex(15).upper()[:29]


def fee(hit: Record) -> int:
    masters = any(rule["QualificationTypeId"] in MASTERS for rule in hit["qualifications"])
    return fee_on(hit["reward"], 200 + 200 * (hit["places"] >= 10) + 50 * masters)


def assignments(store: Store, hit: Record) -> list[Record]:
    """A HIT's assignments, once the deadlines that have passed have had their effect."""
    found = store.all("assignment", hit["id"])
    for work in found:
        if work["status"] == "Accepted" and work["deadline"] < store.now():
            store.change(work, status="Abandoned")
        elif work["status"] == "Submitted" and work["submitted"] + hit["approval_delay"] < store.now():
            approve(store, hit, work)
    return found


def approve(store: Store, hit: Record, work: Record, feedback: str = "") -> None:
    store.change(work, status="Approved", decided=store.now(), feedback=feedback)
    store.charge("mturk", work["id"], "reward", hit["reward"], fee(hit), worker=work["worker"])


def counts(store: Store, hit: Record) -> Counter[str]:
    """Assignments by status, and under "Available" the places that a worker could take now."""
    found = Counter(work["status"] for work in assignments(store, hit))
    if hit["expires"] > store.now():
        found["Available"] = hit["places"] - sum(found[status] for status in ("Accepted", *HANDED_IN))
    return found


def open_to(store: Store, hit: Record, worker: str) -> bool:
    mine = (work["status"] for work in assignments(store, hit) if work["worker"] == worker)
    return not any(status in ("Accepted", *HANDED_IN) for status in mine) and (
        counts(store, hit)["Available"] > 0
    )


def offered_to(store: Store, hit: Record, worker: str) -> bool:
    """A worker who returned a HIT may accept it again by its id, but is not led back to it."""
    return worker not in hit.get("returned_by", []) and open_to(store, hit, worker)


def give_back(store: Store, assignment_id: str) -> Record:
    work, hit = held(store, assignment_id)
    store.change(work, status="Returned")
    store.change(hit, returned_by=[*hit.get("returned_by", []), work["worker"]])
    return work


def next_hit(store: Store, group: str, worker: str) -> Record | None:
    return next((hit for hit in store.all("hit", group) if offered_to(store, hit, worker)), None)


def accept(store: Store, hit: Record, worker: str) -> Record:
    if not open_to(store, hit, worker):
        raise WorkerError("This HIT is no longer available to you.")
    # As on MTurk, the id of a returned or abandoned assignment goes to the next worker.
    given_up = [work["id"] for work in assignments(store, hit) if work["status"] in ("Returned", "Abandoned")]
    return store.add(
        "assignment",
        given_up[0] if given_up else new_id(),
        hit["id"],
        worker=worker,
        status="Accepted",
        accepted=store.now(),
        deadline=store.now() + hit["duration"],
    )


def held(store: Store, assignment_id: str) -> tuple[Record, Record]:
    """An assignment that is being worked on, and its HIT."""
    work = store.get("assignment", assignment_id)
    hit = store.get("hit", work["parent"]) if work else None
    if not work or not hit:
        raise WorkerError("Accept the HIT before you submit it.")
    if work["status"] in HANDED_IN:
        raise WorkerError("This HIT has already been submitted.")
    if work["status"] != "Accepted" or work["deadline"] < store.now():
        raise WorkerError("This HIT was returned, or its time ran out.")
    return work, hit


def submit(store: Store, fields: dict[str, str]) -> tuple[Record, Record]:
    work, hit = held(store, fields.get("assignmentId", ""))
    answers = "".join(
        f"<Answer><QuestionIdentifier>{escape(name)}</QuestionIdentifier>"
        f"<FreeText>{escape(value)}</FreeText></Answer>"
        for name, value in fields.items()
        if name not in ("assignmentId", "hitId")
    )
    if not answers:
        raise WorkerError("There was a problem submitting your results: the form held no answer.")
    answer = (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<QuestionFormAnswers xmlns="{ANSWERS_NAMESPACE}">{answers}</QuestionFormAnswers>'
    )
    store.change(work, status="Submitted", submitted=store.now(), answer=answer)
    return work, hit


def frame_url(hit: Record, work: Record | None, origin: str) -> str:
    parameters = {"assignmentId": work["id"] if work else PREVIEW, "hitId": hit["id"]}
    if work:
        parameters |= {"workerId": work["worker"], "turkSubmitTo": origin}
    return hit["url"] + ("&" if "?" in hit["url"] else "?") + urlencode(parameters)
