import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("grading", "0001_initial"),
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
            name="ModelFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("trained_here", models.BooleanField(default=False)),
                ("digest", models.CharField(max_length=64)),
                ("data", models.BinaryField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_files",
                        to="venues.venue",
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
            name="StoredStandings",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="inference.run",
                    ),
                ),
                ("arrays", models.BinaryField(help_text="In NumPy's npz format.")),
            ],
        ),
        migrations.CreateModel(
            name="GraderAssessment",
            fields=[
                (
                    "grader",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="assessment",
                        serialize=False,
                        to="grading.grader",
                    ),
                ),
                ("bias", models.FloatField(help_text="In grade points, against the average grader.")),
                ("bias_sd", models.FloatField()),
                (
                    "reliability",
                    models.FloatField(
                        help_text="1 over the variance of their noise; 0 if they ignore reviews."
                    ),
                ),
                ("reliability_sd", models.FloatField()),
                (
                    "p_ignores",
                    models.FloatField(help_text="The chance that their grades do not depend on the review."),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inference.run"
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
                        fields=["venue", "state", "priority", "id", "kind", "active", "paper"],
                        name="inference_f_venue_i_8b44e9_idx",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ReviewerEstimate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("leniency", models.FloatField(help_text="In score points. BOPA has none.", null=True)),
                ("leniency_low", models.FloatField(null=True)),
                ("leniency_high", models.FloatField(null=True)),
                (
                    "precision",
                    models.FloatField(help_text="Or BOPA's reliability. The usual reviewer has 1."),
                ),
                ("precision_low", models.FloatField()),
                ("precision_high", models.FloatField()),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ranking_estimates",
                        to="venues.member",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inference.run"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "member"), name="one_estimate_per_reviewer")
                ],
            },
        ),
        migrations.CreateModel(
            name="ReviewAssessment",
            fields=[
                (
                    "review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="assessment",
                        serialize=False,
                        to="venues.review",
                    ),
                ),
                (
                    "p_agrees",
                    models.FloatField(
                        help_text="Empty for a score that is missing or on the cut.", null=True
                    ),
                ),
                ("entropy", models.FloatField(help_text="Of `p_agrees`, in bits.", null=True)),
                ("conformity", models.FloatField(help_text="Never the ground for a flag.")),
                ("conformity_sd", models.FloatField()),
                ("n_grades", models.PositiveIntegerField()),
                ("quality", models.FloatField(null=True)),
                ("quality_sd", models.FloatField(null=True)),
                ("quality_low", models.FloatField(null=True)),
                ("quality_high", models.FloatField(null=True)),
                (
                    "weak",
                    models.BooleanField(
                        default=False, help_text="Probably below 2.5, on two grades or more."
                    ),
                ),
                (
                    "criteria",
                    models.JSONField(default=dict, help_text="By criterion: mean, low, high, weak."),
                ),
                (
                    "weak_criteria",
                    models.CharField(blank=True, help_text="Their keys, space-separated.", max_length=100),
                ),
                (
                    "text_quality",
                    models.FloatField(
                        help_text="The text model's estimate for an ungraded review.", null=True
                    ),
                ),
                (
                    "causes",
                    models.JSONField(
                        default=list, help_text="[position in the run's causes, effect], largest first."
                    ),
                ),
                (
                    "sentences",
                    models.JSONField(
                        default=list, help_text="[start, end, effect] within the text that was read."
                    ),
                ),
                ("text_read", models.CharField(help_text="That text's digest.", max_length=32)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inference.run",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["run", "entropy"], name="inference_r_run_id_ae759c_idx"),
                    models.Index(fields=["run", "quality"], name="inference_r_run_id_e7aad1_idx"),
                    models.Index(fields=["run", "text_quality"], name="inference_r_run_id_c319af_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="TextVectors",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("encoder", models.CharField(max_length=500)),
                (
                    "digest",
                    models.CharField(
                        db_index=True, help_text="Finds the text at other venues.", max_length=32
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "text",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="venues.text",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("text", "encoder"), name="one_encoding_per_text")
                ],
            },
        ),
    ]
