import io
import json
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.test import Client

from crowd import batches, decisions, syncing
from crowd.channels.link import address
from crowd.models import Payment
from desk.exports.catalog import EXPORTS, write_export
from jobs.errors import UserError
from peerlens.archive import MANIFEST, adjustments
from peerlens.archive.contents import LEFT_OUT, archived_fields, archived_models, foreign_keys, is_secret
from tests.crowd.conftest import market, practice_server  # noqa: F401
from tests.crowd.support import launch, operator, settled
from tests.support.exports import PLAIN, as_zip, load
from tests.support.factories import make_venue
from tests.support.needs import ROOT
from venues.access import Viewer
from venues.models import Venue

pytestmark = pytest.mark.django_db

# Models that belong to no venue. Any other must be archived, or be in LEFT_OUT with a reason.
OF_THE_INSTALLATION = {"jobs.Job", "jobs.Secret", "jobs.Worker", "venues.RateCounter"}
SAMPLES = {
    "DateTimeField": datetime(2020, 1, 2, 3, 4, 5, 678901, UTC),
    "DateField": date(2020, 1, 2),
    "DecimalField": Decimal("1.10"),
    "FloatField": 1 + 1 / 3,
    "BinaryField": b"\0\xff",
    "JSONField": {"é": [1, None]},
    "BooleanField": True,
    "CharField": "é",
    "TextField": 'a "text"\n\u2028',
}
# What restoring changes on purpose.
ADJUSTED = {
    "Venue.slug",
    "Venue.being_deleted",
    "Batch.state",
    "Run.job_id",
    "AdviceSettings.shown",
    "DigestSettings.daily",
    "LastDigest.told",
}


@pytest.fixture
def copy_of(tmp_path):
    def archive_and_restore(venue):
        call_command("archive", venue.slug, tmp_path / "archive.zip")
        call_command("import_archive", tmp_path / "archive.zip", "--as", "copy")
        return Venue.objects.get(slug="copy")

    return archive_and_restore


def is_left_out(model):
    owners = [key.related_model for key in foreign_keys(model) if not key.null]
    return model._meta.label in LEFT_OUT or any(map(is_left_out, owners))


def test_no_model_is_left_out_by_oversight():
    ours = [model for model in apps.get_models() if model._meta.app_label in settings.OWN_APPS]
    others = {
        model._meta.label for model in ours if model not in archived_models() and not is_left_out(model)
    }
    assert others <= OF_THE_INSTALLATION


def fill(slug):
    """A venue with one row of every archived model, whatever models there are, and no field empty."""
    rows, models = {}, archived_models()
    for model in models:
        values = {}
        for field in archived_fields(model, models):
            if field.is_relation:
                values[field.attname] = rows.get(field.related_model)
            elif not field.primary_key and not field.unique:
                values[field.name] = SAMPLES.get(field.get_internal_type(), 1)
        rows[model] = model.objects.create(**values | ({"slug": slug} if model is Venue else {})).pk
        # Again, since saving puts the present time in some.
        model.objects.filter(pk=rows[model]).update(**values)
    return Venue.objects.get(slug=slug)


def contents(venue):
    models, found = archived_models(), {}
    for model, path in models.items():
        row = model.objects.filter(**{path: venue.pk}).order_by("pk").first()
        for field in archived_fields(model, models):
            name, value = f"{model.__name__}.{field.name}", getattr(row, field.attname)
            if field.is_relation:
                owned = field.related_model.objects.filter(**{models[field.related_model]: venue.pk})
                found[name] = owned.filter(pk=value).exists()
            elif not field.primary_key and name not in ADJUSTED:
                found[name] = bytes(value) if isinstance(value, memoryview) else value
    return found


def test_every_field_of_every_model_comes_back_and_no_secret_does(copy_of, tmp_path, monkeypatch):
    monkeypatch.setattr(
        adjustments, "renumber_standings", lambda arrays, ids: arrays
    )  # these hold no ranking
    monkeypatch.setattr(adjustments, "renumber_review_effects", lambda packed, *ids: packed)
    fill("other")
    venue = fill("v")
    copy = copy_of(venue)
    assert contents(copy) == contents(venue)
    assert copy.reviews.count() == 1
    with zipfile.ZipFile(tmp_path / "archive.zip") as archive:
        everything = b"".join(map(archive.read, archive.namelist())).decode()
    secrets = [
        getattr(row, field.name)
        for model in archived_models()
        for field in filter(is_secret, model._meta.concrete_fields)
        for row in model.objects.all()
    ]
    assert secrets
    assert not [secret for secret in secrets if secret in everything]


def test_a_restored_venue_exports_the_same_results(copy_of):
    examples = [ROOT / "examples" / f"{name}.csv" for name in ("papers", "reviews", "people", "relations")]
    call_command("import", "v", *examples, "--accept-from", "6")
    call_command("import_grades", "v", ROOT / "examples/grades.csv")
    call_command("assess", "v", "--slots", "12", "--encoder", "none")
    call_command("rank", "v", "--slots", "12")
    call_command("rank_reviews", "v")
    call_command("what_if", "v", "--without-review", "1A")
    venue = Venue.objects.get()
    copy = copy_of(venue)
    for name in EXPORTS.keys() - {"research"}:
        write_export(Viewer.operator(venue), name, "csv", original := io.BytesIO())
        write_export(Viewer.operator(copy), name, "csv", restored := io.BytesIO())
        assert restored.getvalue() == original.getvalue(), name


def test_a_restored_venue_pays_nobody(market, copy_of):  # noqa: F811
    batch = launch("mturk", 2, graders_per_review=1, budget=Decimal(50))
    market.accept(batch).finish()
    decisions.give_bonus(operator(batch), settled(batch).assignments.get(), Decimal(1), "Thanks")
    market.accept(batch, "ATWO", 1).finish()
    restored = copy_of(batch.venue).batches.get()
    assert Payment.objects.filter(assignment__batch=restored, state="intended").exists()
    calls = len(market.traffic)
    assert restored not in syncing.due()
    for attempt in (syncing.sync, lambda each: batches.resume(operator(each), each)):
        with pytest.raises(UserError):
            attempt(restored)
    assert len(market.traffic) == calls
    settled(batch)
    assert sorted(charge[:2] for charge in market.charges()) == [
        ("AONE", "bonus"),
        ("AONE", "reward"),
        ("ATWO", "reward"),
    ]


def test_a_restored_link_admits_nobody(copy_of):
    batch = launch("link")
    link = copy_of(batch.venue).batches.get().links.get()
    assert link.token != batch.links.get().token
    for each in (link, batch.links.get()):
        Client().post(address(each), {"participant": "s1"})
    assert (batch.assignments.count(), link.batch.assignments.count()) == (1, 0)


def test_the_earlier_edition_is_found_by_its_name(copy_of):
    earlier = make_venue()
    assert copy_of(make_venue(previous=earlier)).previous == earlier


def edited(content, name, change):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {member: archive.read(member) for member in archive.namelist()}
    return as_zip(files | {name: change(files[name])})


FAULTS = {
    "cut short": (lambda content: content[:-100], "not a whole archive"),
    "rows lost": (
        lambda content: edited(content, "venues.Review.jsonl", lambda rows: b""),
        "not a whole archive",
    ),
    "newer": (
        lambda content: edited(
            content, MANIFEST, lambda text: json.dumps(json.loads(text) | {"version": 99})
        ),
        "version 99",
    ),
    "an export": (lambda content: as_zip({"review.csv": "a,b"}), "peerlens import"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_archive_restores_nothing(fault, tmp_path):
    load(PLAIN, accept_from="6")
    path, (damage, cause) = tmp_path / "v.zip", FAULTS[fault]
    call_command("archive", "v", path)
    with pytest.raises(UserError, match="is taken"):
        call_command("import_archive", path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=cause):
        call_command("import_archive", path, "--as", "copy")
    assert Venue.objects.count() == 1
