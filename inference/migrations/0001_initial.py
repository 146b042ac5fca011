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
            name="FlagVersions",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("versions", models.JSONField(default=dict)),
                (
                    "venue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="venues.venue"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RevisionRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("mailed_at", models.DateTimeField(null=True)),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revision_requests",
                        to="venues.review",
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="venues.text"
                    ),
                ),
            ],
        ),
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
        migrations.CreateModel(
            name="Flag",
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
                            ("offensive", "Offensive"),
                            ("unfair", "Unfair"),
                            ("weak", "Weak"),
                            ("tone", "Harsh wording"),
                            ("duplicate", "Duplicated"),
                            ("short", "Very short"),
                            ("missing", "Missing reviews"),
                            ("split", "Split scores"),
                            ("low_confidence", "Low confidence"),
                            ("grey_zone", "Grey zone"),
                            ("dissent", "Dissent"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField()),
                ("quote", models.TextField(blank=True)),
                ("criteria", models.CharField(blank=True, help_text="Separated by spaces.", max_length=100)),
                ("priority", models.FloatField(help_text="Lowest first.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("dismissed", "Dismissed"),
                            ("requested", "Revision requested"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                (
                    "basis",
                    models.CharField(
                        help_text="A hash of the reviews. The flag reopens if it changes.", max_length=32
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                (
                    "paper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="flags", to="venues.paper"
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="venues.review",
                    ),
                ),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="flags", to="venues.venue"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["venue", "active", "state", "kind", "priority"],
                        name="inference_f_venue_i_7546d6_idx",
                    )
                ],
            },
        ),
    ]
