"""Holds our clients and the practice marketplace to the real services' published descriptions."""

import json
import re
from decimal import Decimal
from urllib.parse import parse_qsl

import botocore.session
import jsonschema
import pytest
import yaml
from botocore.validate import validate_parameters

from crowd import batches, decisions
from crowd.channels import channel_of
from crowd.channels.calls import Refused
from crowd.practice import mturk_api, prolific_api
from crowd.practice.faults import Fault
from crowd.syncing import sync
from tests.crowd.support import LONG_REASON, draft, launch, operator, publish, settled

pytestmark = pytest.mark.django_db


def go_through_everything(market, batch):
    """Pay, replace, reject, give a bonus whose answer is lost, pause, resume and stop."""
    chair = operator(batch)
    market.arrive(batch, 1).finish()
    market.arrive(batch, 2).consent().hand_in("nothing")
    market.arrive(batch, 3).finish(recommendation="reject")
    market.faults.cue("ApproveAssignment", Fault.ERROR_AFTER)
    paid, idle, _ = settled(batch).assignments.order_by("pk")
    if batch.channel == "prolific":
        decisions.decide(chair, idle, "ask-return", "Please return this.")
        settled(batch)
    decisions.decide(chair, idle, "reject", LONG_REASON)
    decisions.give_bonus(chair, paid, Decimal("0.30"), "Thanks")
    market.faults.cue("SendBonus", *[Fault.ERROR_AFTER] * 4)
    sync(batch)
    for change in (batches.pause, batches.resume, batches.stop):
        change(chair, batch)
        settled(batch)


def test_mturk_traffic_fits_botocores_service_model(market):
    options = {"masters": True, "min_approval": 95, "countries": ["US"]}
    go_through_everything(market, launch("mturk", 1, budget=50, options=options))
    market.faults.cue("CreateHITWithHITType", *[Fault.ERROR_AFTER] * 4)
    abandoned = publish(draft("mturk", 1))
    sync(abandoned)
    batches.stop(operator(abandoned), abandoned)
    settled(abandoned)

    model, seen = botocore.session.get_session().get_service_model("mturk"), set()
    for environ, sent, status, answered in market.traffic:
        prefix, name = environ["HTTP_X_AMZ_TARGET"].split(".")
        operation, reply = model.operation_model(name), json.loads(answered)
        assert prefix == model.metadata["targetPrefix"]
        shape = operation.output_shape if status == 200 else model.shape_for(reply.pop("__type"))
        assert status == 200 or shape.name in [error.name for error in operation.error_shapes]
        assert_fits(json.loads(sent), operation.input_shape)
        assert_fits(reply, shape)
        seen.add(name)
    assert seen == mturk_api.OPERATIONS.keys()


def assert_fits(value, shape):
    """botocore checks types and names, but not patterns, enumerations or upper limits."""
    if shape.type_name == "structure":
        validate_parameters(without_times(value, shape), shape)
        for name, member in value.items():
            assert_fits(member, shape.members[name])
    elif shape.type_name == "list":
        for member in value:
            assert_fits(member, shape.member)
    elif shape.type_name == "string":
        assert re.search(shape.metadata.get("pattern", ""), value), shape.name
        assert value in (shape.enum or [value]) and len(value) <= shape.metadata.get("max", len(value))
    elif shape.type_name == "timestamp":
        assert isinstance(value, int | float)


def without_times(value, shape):
    """On the wire a time is a number, which botocore's validator wants as text."""
    if shape.type_name == "structure":
        return {name: without_times(member, shape.members[name]) for name, member in value.items()}
    if shape.type_name == "list":
        return [without_times(member, shape.member) for member in value]
    return "2026-01-01" if shape.type_name == "timestamp" else value


def test_prolific_traffic_fits_its_openapi_description(market, shared):
    # Its "one of integer or number" would refuse every whole number, which is both.
    text = (shared / "reference" / "prolific-openapi.yaml").read_text().replace("oneOf:", "anyOf:")
    spec = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    market.faults.cue("create_study", Fault.ERROR_AFTER)
    batch = publish(draft("prolific", 3, budget=99, options={"min_approval": 95, "countries": ["GB"]}))
    sync(batch)
    with market.store.transaction():
        (first,) = market.store.all("study")
        market.store.add(**first | {"id": "f" * 24})
    go_through_everything(market, settled(batch))
    assert len(market.all("study")) == 1
    channel_of(batch).client.get(f"projects/{prolific_api.PROJECT}/")

    def check(body, described):
        if schema := described.get("content", {}).get("application/json", {}).get("schema"):
            jsonschema.Draft202012Validator(schema | {"components": spec["components"]}).validate(
                json.loads(body)
            )

    seen = set()
    for environ, sent, status, answered in market.traffic:
        method, path = environ["REQUEST_METHOD"].lower(), environ["PATH_INFO"]
        (template,) = [
            each for each in spec["paths"] if re.fullmatch(re.sub(r"\{\w+\}", "[0-9a-f]{24}", each), path)
        ]
        operation = spec["paths"][template][method]
        assert dict(parse_qsl(environ["QUERY_STRING"])).keys() <= {
            each["name"] for each in operation["parameters"]
        }
        if sent:
            check(sent, operation["requestBody"])
        if status < 500:
            check(answered, operation["responses"][str(status)])
        seen.add((method, template))
    assert len(seen) == len(prolific_api.ROUTES)


def test_the_practice_mturk_is_as_awkward_as_the_real_one(market):
    batch = launch("mturk", 1, graders_per_review=9)
    client, hit = channel_of(batch).client, batch.listings.get().external_id
    worker = market.accept(batch).grade()
    assert market.http.post(
        "/mturk/externalSubmit", data={"assignmentId": worker.query["assignmentId"]}
    ).is_error
    worker.hand_in()
    counters = client.call("get_hit", HITId=hit)["HIT"]
    assert [counters[f"NumberOfAssignments{name}"] for name in ("Pending", "Available", "Completed")] == [
        0,
        8,
        0,
    ]
    with pytest.raises(Refused, match="cannot be extended to 10"):
        client.call("create_additional_assignments_for_hit", HITId=hit, NumberOfAdditionalAssignments=1)

    bonus = {
        "WorkerId": "AONE",
        "AssignmentId": worker.query["assignmentId"],
        "BonusAmount": "1",
        "Reason": "x",
    }
    client.call("send_bonus", UniqueRequestToken="t", **bonus)
    with pytest.raises(Refused, match="idempotency"):
        client.call("send_bonus", UniqueRequestToken="t", **bonus)
    market.store.seconds_ahead = 25 * 3600
    client.call("send_bonus", UniqueRequestToken="t", **bonus)
    assert len(market.charges()) == 2


def test_the_practice_prolific_is_as_awkward_as_the_real_one(market):
    batch = launch("prolific")
    client, study = channel_of(batch).client, batch.listings.get().external_id
    line = f"{market.take_part(batch).query['SESSION_ID']},30"
    bulk = client.send("POST", "submissions/bonus-payments/", {"study_id": study, "csv_bonuses": line})
    for _ in range(2):
        client.send("POST", f"bulk-bonus-payments/{bulk['id']}/pay/")
    assert [cents for *_, cents in market.charges()] == [3000, 3000]
    with pytest.raises(Refused, match="Invalid page"):
        client.get("submissions/", study=study, page=2)
