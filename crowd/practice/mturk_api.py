"""MTurk's requester protocol. Each operation takes the request's JSON and returns the reply's."""

import hashlib
import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from defusedxml import ElementTree

from crowd.practice import hits
from crowd.practice.store import Record, Store, fee_on

QUESTION = (
    "{http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/ExternalQuestion.xsd}"
)
TOKEN_SECONDS = 24 * 3600
REVERSAL_SECONDS = 30 * 24 * 3600
YEAR_SECONDS = 365 * 24 * 3600
# Fewer than a caller may ask for, so that only a caller who follows NextToken sees everything.
LONGEST_PAGE = 40


class RequestError(Exception):
    def __init__(self, message: str, code: str = "InvalidParameterValue") -> None:
        super().__init__(message)
        self.code = f"AWS.MechanicalTurk.{code}"


def get_account_balance(store: Store, request: Record) -> Record:
    return {"AvailableBalance": _dollars(store.balance("mturk"))}


def create_hit_type(store: Store, request: Record) -> Record:
    _within(len(request["Title"]), 1, 128, "The length of Title")
    _within(len(request["Description"]), 1, 2000, "The length of Description")
    _within(request["AssignmentDurationInSeconds"], 30, YEAR_SECONDS, "AssignmentDurationInSeconds")
    type_id = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:30].upper()
    terms = {
        "title": request["Title"],
        "description": request["Description"],
        "reward": _cents(request["Reward"]),
        "duration": request["AssignmentDurationInSeconds"],
        "approval_delay": request.get("AutoApprovalDelayInSeconds", REVERSAL_SECONDS),
        "qualifications": request.get("QualificationRequirements", []),
    }
    store.add("hit_type", type_id, terms=terms)
    return {"HITTypeId": type_id}


def create_hit_with_hit_type(store: Store, request: Record) -> Record:
    hit_type = _existing(store, "hit_type", request["HITTypeId"], "HIT type")
    _within(request["LifetimeInSeconds"], 30, YEAR_SECONDS, "LifetimeInSeconds")
    hit_id = hits.new_id()
    if earlier := _spend_token(store, request.get("UniqueRequestToken"), hit_id):
        raise RequestError(f'The HIT with ID "{earlier}" already exists.', "HitAlreadyExists")
    hit = store.add(
        "hit",
        hit_id,
        hit_type["id"],
        url=_external_url(request["Question"]),
        places=request.get("MaxAssignments", 1),
        annotation=request.get("RequesterAnnotation", ""),
        created=store.now(),
        expires=store.now() + request["LifetimeInSeconds"],
        **hit_type["terms"],
    )
    _afford(store, hit["places"] * (hit["reward"] + hits.fee(hit)))
    return {"HIT": _hit(store, hit)}


def get_hit(store: Store, request: Record) -> Record:
    return {"HIT": _hit(store, _existing(store, "hit", request["HITId"], "Hit"))}


def list_hits(store: Store, request: Record) -> Record:
    return _page(request, "HITs", store.all("hit"), lambda hit: _hit(store, hit))


def list_assignments_for_hit(store: Store, request: Record) -> Record:
    hit = _existing(store, "hit", request["HITId"], "Hit")
    statuses = request.get("AssignmentStatuses", hits.HANDED_IN)
    found = [work for work in hits.assignments(store, hit) if work["status"] in statuses]
    return _page(request, "Assignments", found, lambda work: _assignment(hit, work))


def get_assignment(store: Store, request: Record) -> Record:
    hit, work = _work(store, request, *hits.HANDED_IN)
    return {"Assignment": _assignment(hit, work), "HIT": _hit(store, hit)}


def approve_assignment(store: Store, request: Record) -> Record:
    allowed = ("Submitted", "Rejected") if request.get("OverrideRejection") else ("Submitted",)
    hit, work = _work(store, request, *allowed)
    if work["status"] == "Rejected" and store.now() > work["submitted"] + REVERSAL_SECONDS:
        raise RequestError("This assignment was submitted more than 30 days ago.", "InvalidAssignmentState")
    _afford(store, hit["reward"] + hits.fee(hit))
    hits.approve(store, hit, work, request.get("RequesterFeedback", ""))
    return {}


def reject_assignment(store: Store, request: Record) -> Record:
    _, work = _work(store, request, "Submitted")
    _within(len(request["RequesterFeedback"]), 1, 1024, "The length of RequesterFeedback")
    store.change(work, status="Rejected", decided=store.now(), feedback=request["RequesterFeedback"])
    return {}


def send_bonus(store: Store, request: Record) -> Record:
    _, work = _work(store, request, *hits.HANDED_IN)
    if work["worker"] != request["WorkerId"]:
        raise RequestError("The assignment was not completed by this worker.")
    _refuse_repeat(store, request.get("UniqueRequestToken"))
    amount = _cents(request["BonusAmount"])
    fee = fee_on(amount, 200)
    _afford(store, amount + fee)
    store.charge("mturk", work["id"], "bonus", amount, fee, worker=work["worker"], reason=request["Reason"])
    return {}


def list_bonus_payments(store: Store, request: Record) -> Record:
    bonuses = [paid for paid in store.all("charge", request["AssignmentId"]) if paid["purpose"] == "bonus"]
    return _page(request, "BonusPayments", bonuses, _bonus)


def create_additional_assignments_for_hit(store: Store, request: Record) -> Record:
    hit = _existing(store, "hit", request["HITId"], "Hit")
    _refuse_repeat(store, request.get("UniqueRequestToken"))
    places = hit["places"] + request["NumberOfAdditionalAssignments"]
    if hit["places"] < 10 <= places:
        raise RequestError(
            "A HIT created with fewer than 10 assignments cannot be extended to 10 or more.",
            "InvalidMaximumAssignmentsIncrease",
        )
    store.change(hit, places=places)
    return {}


def update_expiration_for_hit(store: Store, request: Record) -> Record:
    hit = _existing(store, "hit", request["HITId"], "Hit")
    _refuse_repeat(store, f"{hit['id']}-{request['ExpireAt']}")
    store.change(hit, expires=max(request["ExpireAt"], store.now()))
    return {}


OPERATIONS: dict[str, Callable[[Store, Record], Record]] = {
    "GetAccountBalance": get_account_balance,
    "CreateHITType": create_hit_type,
    "CreateHITWithHITType": create_hit_with_hit_type,
    "GetHIT": get_hit,
    "ListHITs": list_hits,
    "ListAssignmentsForHIT": list_assignments_for_hit,
    "GetAssignment": get_assignment,
    "ApproveAssignment": approve_assignment,
    "RejectAssignment": reject_assignment,
    "SendBonus": send_bonus,
    "ListBonusPayments": list_bonus_payments,
    "CreateAdditionalAssignmentsForHIT": create_additional_assignments_for_hit,
    "UpdateExpirationForHIT": update_expiration_for_hit,
}


def _existing(store: Store, kind: str, id: str, name: str) -> Record:
    if record := store.get(kind, id):
        return record
    raise RequestError(f"{name} {id} does not exist.", "DoesNotExist")


def _work(store: Store, request: Record, *statuses: str) -> tuple[Record, Record]:
    stored = _existing(store, "assignment", request["AssignmentId"], "Assignment")
    hit = _existing(store, "hit", stored["parent"], "Hit")
    work = next(work for work in hits.assignments(store, hit) if work["id"] == stored["id"])
    if work["status"] not in statuses:
        raise RequestError(
            f"This operation can be called with a status of: {', '.join(statuses)}", "InvalidAssignmentState"
        )
    return hit, work


def _spend_token(store: Store, token: str | None, result: str) -> str | None:
    """Remember a request token for a day. If it is already known, return what it made the first time."""
    if token is None:
        return None
    earlier = store.get("token", token)
    if earlier and earlier["at"] + TOKEN_SECONDS > store.now():
        return earlier["result"]
    store.add("token", token, at=store.now(), result=result)
    return None


def _refuse_repeat(store: Store, token: str | None) -> None:
    if _spend_token(store, token, "done"):
        raise RequestError(f'The idempotency token "{token}" has already been processed.', "DuplicateCall")


def _afford(store: Store, cents: int) -> None:
    if cents > store.balance("mturk"):
        raise RequestError("This Requester has insufficient funds in their account.", "InsufficientFunds")


def _within(value: int, lowest: int, highest: int, name: str) -> None:
    if not lowest <= value <= highest:
        raise RequestError(f"{name} must be between {lowest} and {highest}.")


def _external_url(question: str) -> str:
    try:
        root = ElementTree.fromstring(question)
    except (ElementTree.ParseError, ValueError) as error:
        raise RequestError(
            f"There was an error parsing the XML question: {error}", "XMLParseError"
        ) from error
    url = root.findtext(f"{QUESTION}ExternalURL", "")
    # MTurk insists on HTTPS. Practice runs on one machine, so plain HTTP passes too.
    if root.find(f"{QUESTION}FrameHeight") is None or not url.startswith(("https://", "http://")):
        raise RequestError("The question is not an ExternalQuestion with a URL and a frame height.")
    return url


def _cents(dollars: str) -> int:
    if not re.fullmatch(r"\d+(\.\d{1,2})?", dollars):
        raise RequestError(f"{dollars} is not an amount in dollars.")
    return int(Decimal(dollars) * 100)


def _dollars(cents: int) -> str:
    return f"{Decimal(cents) / 100:.2f}"


def _page(request: Record, name: str, records: list[Record], show: Callable[[Record], Any]) -> Record:
    start = int(request.get("NextToken", 0))
    end = start + min(request.get("MaxResults", 10), LONGEST_PAGE)
    page = [show(record) for record in records[start:end]]
    # A full last page still carries a token, which leads to an empty one.
    return {name: page, "NumResults": len(page)} | ({"NextToken": str(end)} if end <= len(records) else {})


def _hit(store: Store, hit: Record) -> Record:
    counts = hits.counts(store, hit)
    status = "Assignable" if counts["Available"] else "Unassignable" if counts["Accepted"] else "Reviewable"
    return {
        "HITId": hit["id"],
        "HITTypeId": hit["parent"],
        "HITGroupId": hit["parent"],
        "CreationTime": hit["created"],
        "Title": hit["title"],
        "Description": hit["description"],
        "HITStatus": status,
        "MaxAssignments": hit["places"],
        "Reward": _dollars(hit["reward"]),
        "AutoApprovalDelayInSeconds": hit["approval_delay"],
        "Expiration": hit["expires"],
        "AssignmentDurationInSeconds": hit["duration"],
        "RequesterAnnotation": hit["annotation"],
        "QualificationRequirements": hit["qualifications"],
        "HITReviewStatus": "NotReviewed",
        "NumberOfAssignmentsPending": counts["Accepted"],
        "NumberOfAssignmentsAvailable": counts["Available"],
        "NumberOfAssignmentsCompleted": counts["Approved"] + counts["Rejected"],
    }


def _assignment(hit: Record, work: Record) -> Record:
    shown = {
        "AssignmentId": work["id"],
        "WorkerId": work["worker"],
        "HITId": hit["id"],
        "AssignmentStatus": work["status"],
        "AcceptTime": work["accepted"],
        "SubmitTime": work["submitted"],
        "AutoApprovalTime": work["submitted"] + hit["approval_delay"],
        "Answer": work["answer"],
    }
    if work["status"] != "Submitted":
        shown["ApprovalTime" if work["status"] == "Approved" else "RejectionTime"] = work["decided"]
    if work.get("feedback"):
        shown["RequesterFeedback"] = work["feedback"]
    return shown


def _bonus(paid: Record) -> Record:
    return {
        "WorkerId": paid["worker"],
        "BonusAmount": _dollars(paid["amount"]),
        "AssignmentId": paid["parent"],
        "Reason": paid["reason"],
        "GrantTime": paid["at"],
    }
