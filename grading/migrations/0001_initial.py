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
            name="Grader",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "external_id",
                    models.CharField(
                        help_text="Shown and exported. A pseudonym for a member.", max_length=255
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        help_text="`import`, or the channel that they came through.", max_length=20
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="graders",
                        to="venues.member",
                    ),
                ),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="graders", to="venues.venue"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grade",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("current", models.BooleanField(default=True)),
                ("overall", models.FloatField()),
                ("structure", models.FloatField(null=True)),
                ("length", models.FloatField(null=True)),
                ("justification", models.FloatField(null=True)),
                ("score", models.FloatField(null=True)),
                ("claims", models.FloatField(null=True)),
                ("confidence", models.FloatField(null=True)),
                ("fairness", models.FloatField(null=True)),
                ("offensiveness", models.FloatField(null=True)),
                (
                    "quotes",
                    models.JSONField(default=dict, help_text="By criterion; null means “no such passage”."),
                ),
                ("feedback", models.TextField(blank=True)),
                (
                    "attention_passed",
                    models.BooleanField(help_text="Empty if the form had no check.", null=True),
                ),
                ("seconds", models.FloatField(null=True)),
                ("withdrawn", models.BooleanField(default=False)),
                ("excluded_reason", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="grades", to="venues.review"
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        help_text="The text that was graded.",
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="venues.text",
                    ),
                ),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="grades", to="venues.venue"
                    ),
                ),
                (
                    "grader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grades",
                        to="grading.grader",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RubricWording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("wording", models.JSONField(default=dict)),
                (
                    "venue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="venues.venue"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("data", models.JSONField()),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="venues.venue"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("venue", "key"), name="one_draft_per_key")],
            },
        ),
        migrations.AddConstraint(
            model_name="grader",
            constraint=models.UniqueConstraint(fields=("venue", "external_id"), name="one_grader_per_id"),
        ),
        migrations.AddIndex(
            model_name="grade",
            index=models.Index(fields=["venue", "changed_at"], name="grading_gra_venue_i_d564b3_idx"),
        ),
        migrations.AddConstraint(
            model_name="grade",
            constraint=models.UniqueConstraint(
                condition=models.Q(("current", True)), fields=("review", "grader"), name="one_current_grade"
            ),
        ),
        migrations.AddConstraint(
            model_name="grade",
            constraint=models.CheckConstraint(
                condition=models.Q(("overall__range", (1, 4))), name="grade_from_1_to_4"
            ),
        ),
    ]
