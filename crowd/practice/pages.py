"""What workers see. A worker is whoever the address says: there are no accounts to sign in to.

The actions that simulated workers need also answer in JSON, when asked to.
"""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from django.template.loader import render_to_string
from werkzeug import Request, Response
from werkzeug.utils import redirect

from crowd.practice import hits, studies
from crowd.practice.hits import WorkerError
from crowd.practice.store import Record, Store

DEFAULT_WORKER = "APRACTICE1"
DEFAULT_PARTICIPANT = "a" * 23 + "1"


def render(template: str, status: int = 200, **context: Any) -> Response:
    return Response(render_to_string(f"practice/{template}.html", context), status, mimetype="text/html")


def json_reply(data: Any, status: int = 200, content_type: str = "application/json") -> Response:
    return Response(json.dumps(data), status, content_type=content_type)


def home(store: Store, request: Request) -> Response:
    return render("home")


def stylesheet(store: Store, request: Request) -> Response:
    return Response(render_to_string("practice/style.css"), mimetype="text/css")


def hit_groups(store: Store, request: Request) -> Response:
    worker = _worker(request)
    groups = []
    for group in store.all("hit_type"):
        if available := sum(hits.offered_to(store, hit, worker) for hit in store.all("hit", group["id"])):
            terms = group["terms"]
            groups.append(terms | {"id": group["id"], "available": available, "pay": _pay(terms)})
    mine = [_earnings(store, work) for work in store.all("assignment") if work["worker"] == worker]
    return render("hit_groups", worker=worker, groups=groups, mine=mine[::-1])


def preview_hit(store: Store, request: Request, id: str) -> Response:
    hit = _next_hit(store, request, id)
    return _framed(request, hit, None)


def accept_hit(store: Store, request: Request, id: str) -> Response:
    """Accept the HIT that the form names, or else the group's next."""
    hit = store.get("hit", request.form.get("hit", "")) or _next_hit(store, request, id)
    work = hits.accept(store, hit, _worker(request))
    if _wants_json(request):
        return json_reply({"url": hits.frame_url(hit, work, request.host_url)})
    return redirect(f"/mturk/assignments/{work['id']}/?worker={work['worker']}", 303)


def show_assignment(store: Store, request: Request, id: str) -> Response:
    work, hit = hits.held(store, id)
    return _framed(request, hit, work)


def return_assignment(store: Store, request: Request, id: str) -> Response:
    work = hits.give_back(store, id)
    return redirect(f"/mturk/?worker={work['worker']}", 303)


def external_submit(store: Store, request: Request) -> Response:
    work, hit = hits.submit(store, request.values.to_dict())
    more = hits.next_hit(store, hit["parent"], work["worker"]) is not None
    return render("submitted", worker=work["worker"], group=hit["parent"], more=more)


def study_list(store: Store, request: Request) -> Response:
    participant = _participant(request)
    offered, mine = [], []
    for study in store.all("study"):
        own = [work for work in studies.submissions(store, study) if work["participant"] == participant]
        mine += [_earnings(store, work) | {"study": study} for work in own]
        if study["status"] == "ACTIVE" and not own and (places := studies.places_left(store, study)):
            offered.append(study | {"places": places, "pay": _pay(study)})
    return render("studies", participant=participant, studies=offered, mine=mine[::-1])


def start_study(store: Store, request: Request, id: str) -> Response:
    study = store.get("study", id)
    if study is None:
        raise WorkerError("There is no such study.")
    work = studies.start(store, study, _participant(request))
    url = studies.study_url(study, work)
    response = json_reply({"url": url}) if _wants_json(request) else redirect(url, 303)
    # The completion address carries only a code, so a cookie has to say whose work it completes.
    response.set_cookie("practice_submission", work["id"], httponly=True, samesite="Lax")
    return response


def complete_study(store: Store, request: Request) -> Response:
    submission_id = request.args.get("submission") or request.cookies.get("practice_submission", "")
    work = studies.complete(store, submission_id, request.args.get("cc", ""))
    return redirect(f"/prolific/?participant={work['participant']}", 303)


def return_submission(store: Store, request: Request, id: str) -> Response:
    studies.give_back(store, id)
    return redirect(f"/prolific/?participant={_participant(request)}", 303)


ROUTES: list[tuple[str, str, Callable[..., Response]]] = [
    ("GET", "/", home),
    ("GET", "/style.css", stylesheet),
    ("GET", "/mturk/", hit_groups),
    ("GET", "/mturk/groups/<id>/", preview_hit),
    ("POST", "/mturk/groups/<id>/accept", accept_hit),
    ("GET", "/mturk/assignments/<id>/", show_assignment),
    ("POST", "/mturk/assignments/<id>/return", return_assignment),
    ("POST", "/mturk/externalSubmit", external_submit),
    ("GET", "/prolific/", study_list),
    ("POST", "/prolific/studies/<id>/start", start_study),
    ("POST", "/prolific/submissions/<id>/return", return_submission),
    ("GET", "/submissions/complete", complete_study),
]


def _worker(request: Request) -> str:
    worker = request.values.get("worker", DEFAULT_WORKER)
    if not re.fullmatch(r"A[A-Z0-9]{1,63}", worker):
        raise WorkerError("A worker id is an A followed by capital letters and digits.")
    return worker


def _participant(request: Request) -> str:
    participant = request.values.get("participant", DEFAULT_PARTICIPANT)
    if not re.fullmatch(r"[0-9a-f]{24}", participant):
        raise WorkerError("A participant id has 24 characters, from 0 to 9 and a to f.")
    return participant


def _wants_json(request: Request) -> bool:
    return request.accept_mimetypes.best == "application/json"


def _next_hit(store: Store, request: Request, group: str) -> Record:
    if hit := hits.next_hit(store, group, _worker(request)):
        return hit
    raise WorkerError("There are no more of these HITs available.")


def _framed(request: Request, hit: Record, work: Record | None) -> Response:
    frame = hits.frame_url(hit, work, request.host_url)
    return render("hit", worker=_worker(request), hit=hit, work=work, pay=_pay(hit), frame=frame)


def _pay(terms: Record) -> str:
    return f"${Decimal(terms['reward']) / 100:.2f}"


def _earnings(store: Store, work: Record) -> Record:
    return work | {
        "earned": _pay({"reward": sum(paid["amount"] for paid in store.all("charge", work["id"]))})
    }
