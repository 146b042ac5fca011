from typing import Any

from django.db import migrations

from venues.earlier_edits import recover_edits


def recover(apps: Any, schema_editor: Any) -> None:
    for pk in apps.get_model("venues", "Venue").objects.values_list("pk", flat=True):
        recover_edits(apps, pk)


def forget(apps: Any, schema_editor: Any) -> None:
    apps.get_model("venues", "Edit").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("venues", "0004_edits_and_source_ids")]
    operations = [migrations.RunPython(recover, forget)]
