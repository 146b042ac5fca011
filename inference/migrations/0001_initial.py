import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("venues", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("assessment", "Assessment"),
                            ("ranking", "Ranking"),
                            ("what_if", "What If"),
                            ("review_ranking", "Review Ranking"),
                            ("evaluation", "Evaluation"),
                        ],
                        max_length=20,
                    ),
                ),
                ("settings", models.JSONField(default=dict)),
                ("seed", models.BigIntegerField()),
                ("fingerprint", models.CharField(help_text="A hash of the inputs.", max_length=64)),
                ("diagnostics", models.JSONField(default=dict)),
                ("job_id", models.BigIntegerField(null=True, unique=True)),
                ("started_at", models.DateTimeField(help_text="When the inputs were read.")),
                ("finished_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="venues.venue"
                    ),
                ),
            ],
        ),
    ]
