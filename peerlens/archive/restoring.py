import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction
from django.db.models import Model

from jobs.errors import UserError
from jobs.progress import Progress, silent
from peerlens.archive import FORMAT, MANIFEST, VERSION
from peerlens.archive.adjustments import NewIds, adjust
from peerlens.archive.contents import RENAMED, archived_fields, archived_models
from peerlens.json_rows import CONVERTED
from venues.bulk import chunks, update_rows
from venues.earlier_edits import recover_edits
from venues.models import Edit, Venue
from venues.parsers.containers.sources import UNPACKING_ERRORS, Source, check_compression
from venues.services import SLUG

DAMAGE = (
    *UNPACKING_ERRORS,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ValidationError,
    IntegrityError,
    DataError,
)


def restore_archive(path: Path, slug: str = "", progress: Progress = silent) -> Venue:
    """Make a new venue of an archive, whole or not at all."""
    source = Source.from_path(path)
    with (
        _refusing_damage(source.name),
        source.open() as file,
        zipfile.ZipFile(file) as archive,
        transaction.atomic(),
    ):
        check_compression(source, sum(entry.file_size for entry in archive.infolist()))
        manifest = _manifest(archive, source.name)
        slug = slug or manifest["venue"]
        if not SLUG.fullmatch(slug) or Venue.objects.filter(slug=slug).exists():
            raise UserError(f"The short name {slug!r} is taken or not valid. Give another with --as.")
        models = archived_models()
        labels = {RENAMED.get(label, label): label for label in manifest["tables"]}
        if unknown := labels.keys() - {model._meta.label for model in models}:
            raise UserError(
                f"{source.name}: this Peerlens does not know {', '.join(sorted(unknown))}. Upgrade it."
            )
        new_ids: NewIds = {model: {} for model in models}
        for done, model in enumerate(models):
            progress("Restoring", done, len(models))
            if label := labels.get(model._meta.label):
                table = manifest["tables"][label]
                known = {field.attname: field for field in archived_fields(model, models)}
                fields = [known[column] for column in table["columns"]]
                with archive.open(f"{label}.jsonl") as lines:
                    _restore_rows(model, fields, map(json.loads, lines), new_ids, slug)
                if len(new_ids[model]) != table["rows"]:
                    raise ValueError(model._meta.label)
        [pk] = new_ids[Venue].values()
        if Edit._meta.label not in labels:
            recover_edits(apps, pk)
        Venue.objects.filter(pk=pk).update(
            previous=Venue.objects.filter(slug=manifest["previous"] or "").exclude(pk=pk).first()
        )
        return Venue.objects.get(pk=pk)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise UserError(
            f"{name}: is not a whole archive of a venue ({type(error).__name__}). Nothing was restored."
        ) from error


def _manifest(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    manifest = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else {}
    if manifest.get("format") != FORMAT:
        raise UserError(
            f"{name}: was not written by `peerlens archive`. A conference's export needs `peerlens import`."
        )
    if manifest["version"] > VERSION:
        raise UserError(
            f"{name}: has version {manifest['version']}, and this Peerlens reads up to {VERSION}. Upgrade it."
        )
    return manifest


def _restore_rows(
    model: type[Model], fields: list[Any], rows: Iterator[list[Any]], new_ids: NewIds, slug: str
) -> None:
    key: Any = model._meta.pk
    converted = [field for field in fields if field.get_internal_type() in CONVERTED]
    references = [field for field in fields if field.is_relation]
    # Saving would put the present time in these.
    stamped = [
        field.name
        for field in fields
        if getattr(field, "auto_now_add", False) or getattr(field, "auto_now", False)
    ]
    for chunk in chunks(rows, 500):
        objects, old_ids, stamps = [], [], []
        for row in chunk:
            values = {field.attname: value for field, value in zip(fields, row, strict=True)}
            old_ids.append(values[key.attname] if key.is_relation else values.pop(key.attname))
            for field in converted:
                values[field.attname] = field.to_python(values[field.attname])
            for field in references:
                if values[field.attname] is not None:
                    values[field.attname] = new_ids[field.related_model][values[field.attname]]
            objects.append(model(**values | ({"slug": slug} if model is Venue else {})))
            adjust(objects[-1], new_ids)
            stamps.append([values[name] for name in stamped])
        model._default_manager.bulk_create(objects)
        new_ids[model].update(zip(old_ids, (each.pk for each in objects), strict=True))
        if stamped:
            update_rows(
                model, stamped, ([*times, each.pk] for times, each in zip(stamps, objects, strict=True))
            )
