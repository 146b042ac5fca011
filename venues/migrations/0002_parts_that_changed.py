from typing import Any

import django.utils.timezone
from django.db import migrations, models


def date_earlier_decisions(apps: Any, schema_editor: Any) -> None:
    """So that an evaluation from before a chair's last decision is known to be out of date."""
    decided = apps.get_model("venues", "AuditEntry").objects.filter(
        venue=models.OuterRef("pk"), detail__startswith="Decided paper "
    )
    latest = models.Subquery(decided.order_by("-at").values("at")[:1])
    apps.get_model("venues", "Venue").objects.update(decisions_changed_at=latest)


class Migration(migrations.Migration):
    dependencies = [
        ("venues", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="venue",
            name="decisions_changed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="venue",
            name="people_changed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="venue",
            name="texts_changed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="venue",
            name="changed_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.RunPython(date_earlier_decisions, migrations.RunPython.noop),
    ]
