"""Prolific's researcher protocol. Each call takes the request's JSON or query and returns the reply."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from crowd.practice import studies
from crowd.practice.store import Record, Store

WORKSPACE = "0" * 23 + "1"
PROJECT = "0" * 23 + "2"
STUDY_FIELDS = (
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "total_available_places",
    "estimated_completion_time",
    "reward",
    "completion_codes",
)
STUDY_TRANSITIONS = {
    "PUBLISH": (("UNPUBLISHED",), "ACTIVE"),
    "PAUSE": (("ACTIVE",), "PAUSED"),
    "START": (("PAUSED", "AWAITING REVIEW"), "ACTIVE"),
    "STOP": (("ACTIVE", "PAUSED"), "COMPLETED"),
}


class ApiError(Exception):
    def __init__(self, detail: str, status: int = 400) -> None:
        super().__init__(detail)
        self.status = status


def list_workspaces(store: Store, data: Record) -> Record:
    return _page(data, [{"id": WORKSPACE, "title": "Practice workspace"}])


def list_projects(store: Store, data: Record, id: str) -> Record:
    return _page(data, [get_project(store, data, PROJECT)])


def get_project(store: Store, data: Record, id: str) -> Record:
    if id != PROJECT:
        raise ApiError("Not found.", 404)
    return {"id": PROJECT, "title": "Practice project", "type": "PRIVATE", "workspace": WORKSPACE}


def get_balance(store: Store, data: Record, id: str) -> Record:
    cents = store.balance("prolific")
    return {"currency_code": "USD", "total_balance": cents, "available_balance": cents}


def calculate_cost(store: Store, data: Record) -> Record:
    return {"total_cost": (data["reward"] + studies.fee(data["reward"])) * data["total_available_places"]}


def create_study(store: Store, data: Record) -> Record:
    """There is no request token: every call makes another draft."""
    if missing := [name for name in STUDY_FIELDS if not data.get(name)]:
        raise ApiError(f"These fields are required: {', '.join(missing)}.")
    if "eligibility_requirements" in data:
        raise ApiError("eligibility_requirements has been replaced by filters.")
    minutes = data["estimated_completion_time"]
    fields = {"maximum_allowed_time": 24 * 60} | data
    if fields["maximum_allowed_time"] < 2 + 2 * minutes + 2 * math.sqrt(minutes):
        raise ApiError("maximum_allowed_time is too short for the estimated completion time.")
    project = data.get("project", PROJECT)
    return _study(store.add("study", studies.new_id(), project, **fields, status="UNPUBLISHED"))


def list_studies(store: Store, data: Record, id: str) -> Record:
    shown = ("id", "name", "internal_name", "status", "total_available_places", "reward")
    return _page(data, [{name: study.get(name) for name in shown} for study in store.all("study", id)])


def get_study(store: Store, data: Record, id: str) -> Record:
    return _study(_existing(store, "study", id))


def delete_study(store: Store, data: Record, id: str) -> Record:
    study = _existing(store, "study", id)
    if study["status"] != "UNPUBLISHED":
        raise ApiError("Only a draft can be deleted.")
    store.remove(study)
    return {}


def update_study(store: Store, data: Record, id: str) -> Record:
    study = _existing(store, "study", id)
    if study["status"] != "UNPUBLISHED":
        if data.keys() - {"total_available_places", "internal_name"}:
            raise ApiError("This field cannot change after publishing.")
        added = data.get("total_available_places", study["total_available_places"])
        added -= study["total_available_places"]
        if added < 0:
            raise ApiError("Places cannot be taken away.")
        if added and study.get("stopped"):
            raise ApiError("A study that was stopped cannot get more places.")
        if added and study["status"] == "COMPLETED":
            store.change(study, status="ACTIVE")
    store.change(study, **data)
    return _study(study)


def transition_study(store: Store, data: Record, id: str) -> Record:
    study = _existing(store, "study", id)
    allowed, status = STUDY_TRANSITIONS[data["action"]]
    if study["status"] not in allowed:
        raise ApiError(f"A study that is {study['status']} cannot {data['action']}.")
    if study.get("stopped"):
        raise ApiError("A study that was stopped cannot be started again.")
    if data["action"] == "STOP":
        studies.stop(store, study)
        return _study(study)
    if data["action"] == "PUBLISH":
        _afford(store, calculate_cost(store, study)["total_cost"])
    store.change(study, status=status)
    return _study(study)


def get_study_cost(store: Store, data: Record, id: str) -> Record:
    charges = [paid for work in store.all("submission", id) for paid in store.all("charge", work["id"])]

    def totals(purpose: str) -> Record:
        amounts = {
            "rewards": sum(paid["amount"] for paid in charges if paid["purpose"] == purpose),
            "fees": sum(paid["fee"] for paid in charges if paid["purpose"] == purpose),
            "tax": 0,
        }
        return {name: {"amount": amount, "currency": "USD"} for name, amount in amounts.items()}

    return {"rewards": totals("reward"), "bonuses": totals("bonus")}


def list_submissions(store: Store, data: Record) -> Record:
    found = studies.submissions(store, _existing(store, "study", data["study"]))
    return _page(
        data,
        [
            _times(work)
            | {"participant_id": work["participant"], "study_code": work.get("code"), "has_siblings": False}
            for work in found
        ],
    )


def get_submission(store: Store, data: Record, id: str) -> Record:
    _, work = _work(store, id)
    return _times(work) | {
        "participant": work["participant"],
        "study_id": work["parent"],
        "entered_code": work.get("code"),
        "bonus_payments": [paid["amount"] for paid in store.all("charge", id) if paid["purpose"] == "bonus"],
    }


def transition_submission(store: Store, data: Record, id: str) -> Record:
    study, work = _work(store, id)
    status = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[data["action"]]
    if work["status"] not in (status, "AWAITING REVIEW"):
        raise ApiError(f"A submission that is {work['status']} cannot become {status}.")
    if status == "REJECTED":
        if len(data["message"]) < 100:
            raise ApiError("The message must have at least 100 characters.")
        if work["status"] != status:
            details = {"feedback": data["message"], "category": data["rejection_category"]}
            studies.free_place(store, study, work, status, **details)
    elif work["status"] != status:
        studies.approve(store, study, work)
    return get_submission(store, data, id)


def request_return(store: Store, data: Record, id: str) -> Record:
    _, work = _work(store, id)
    store.change(work, return_requested=store.now(), feedback=" ".join(data["request_return_reasons"]))
    return get_submission(store, data, id)


def set_up_bonuses(store: Store, data: Record) -> Record:
    lines = []
    for line in data["csv_bonuses"].splitlines():
        submission_id, _, amount = line.partition(",")
        work = store.get("submission", submission_id)
        if not work or work["parent"] != data["study_id"]:
            raise ApiError(f"{submission_id} is not in this study.")
        try:
            lines.append((submission_id, work["participant"], int(Decimal(amount) * 100)))
        except InvalidOperation:
            raise ApiError(f"{amount} is not an amount.") from None
    total = sum(cents for *_, cents in lines)
    fees = sum(studies.fee(cents) for *_, cents in lines)
    bulk = store.add("bulk_bonus", studies.new_id(), lines=lines, cents=total + fees)
    amounts = {"amount": total, "fees": fees, "vat": 0, "total_amount": total + fees}
    return {"id": bulk["id"], "study": data["study_id"], **amounts}


def pay_bonuses(store: Store, data: Record, id: str) -> str:
    """Pays again on every call, as Prolific's does."""
    bulk = _existing(store, "bulk_bonus", id)
    _afford(store, bulk["cents"])
    for submission_id, participant, cents in bulk["lines"]:
        store.charge("prolific", submission_id, "bonus", cents, studies.fee(cents), worker=participant)
    return "The request to pay bonuses has been accepted."


# Method, path under /api/v1/, the call, and its status on success.
ROUTES: list[tuple[str, str, Callable[..., Any], int]] = [
    ("GET", "workspaces/", list_workspaces, 200),
    ("GET", "workspaces/<id>/projects/", list_projects, 200),
    ("GET", "workspaces/<id>/balance/", get_balance, 200),
    ("GET", "projects/<id>/", get_project, 200),
    ("GET", "projects/<id>/studies/", list_studies, 200),
    ("POST", "study-cost-calculator/", calculate_cost, 200),
    ("POST", "studies/", create_study, 201),
    ("GET", "studies/<id>/", get_study, 200),
    ("PATCH", "studies/<id>/", update_study, 200),
    ("DELETE", "studies/<id>/", delete_study, 200),
    ("POST", "studies/<id>/transition/", transition_study, 200),
    ("GET", "studies/<id>/cost/", get_study_cost, 200),
    ("GET", "submissions/", list_submissions, 200),
    ("GET", "submissions/<id>/", get_submission, 200),
    ("POST", "submissions/<id>/transition/", transition_submission, 200),
    ("POST", "submissions/<id>/request-return/", request_return, 200),
    ("POST", "submissions/bonus-payments/", set_up_bonuses, 201),
    ("POST", "bulk-bonus-payments/<id>/pay/", pay_bonuses, 202),
]


def _existing(store: Store, kind: str, id: str) -> Record:
    if record := store.get(kind, id):
        return record
    raise ApiError("Not found.", 404)


def _work(store: Store, id: str) -> tuple[Record, Record]:
    work = _existing(store, "submission", id)
    study = _existing(store, "study", work["parent"])
    return study, studies.age(store, study, work)


def _afford(store: Store, cents: int) -> None:
    if cents > store.balance("prolific"):
        raise ApiError("There are insufficient funds in the workspace.")


def _page(query: Record, results: list[Record]) -> Record:
    number, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), 100)
    page = results[(number - 1) * size : number * size]
    if number > 1 and not page:
        raise ApiError("Invalid page.", 404)
    following = f"?page={number + 1}&page_size={size}" if number * size < len(results) else None
    return {"results": page, "meta": {"count": len(results)}, "_links": {"next": {"href": following}}}


def _study(study: Record) -> Record:
    return {name: value for name, value in study.items() if name not in ("kind", "parent", "stopped")}


def _times(work: Record) -> Record:
    def iso(name: str) -> str | None:
        moment = work.get(name)
        return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ") if moment else None

    return {
        "id": work["id"],
        "status": work["status"],
        "started_at": iso("started"),
        "completed_at": iso("completed"),
        "return_requested": iso("return_requested"),
    }
