import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                (
                    "email",
                    models.CharField(blank=True, db_index=True, help_text="In lower case.", max_length=254),
                ),
                ("name", models.CharField(blank=True, max_length=255)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("chair", "Chair"),
                            ("area_chair", "Area chair"),
                            ("reviewer", "Reviewer"),
                            ("none", "No access"),
                        ],
                        default="reviewer",
                        max_length=12,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Paper",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                ("title", models.TextField(blank=True)),
                ("track", models.CharField(blank=True, max_length=255)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Under review"),
                            ("withdrawn", "Withdrawn"),
                            ("desk_rejected", "Desk-rejected"),
                        ],
                        default="active",
                        max_length=15,
                    ),
                ),
                (
                    "decision",
                    models.CharField(blank=True, help_text="The venue's own label.", max_length=255),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[("accept", "Accepted"), ("reject", "Rejected")],
                        help_text="What the label means; empty if neither.",
                        max_length=6,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RateCounter",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("count", models.PositiveIntegerField(default=0)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("email", models.CharField(blank=True, max_length=254, null=True, unique=True)),
                ("creates_venues", models.BooleanField(default=False)),
                (
                    "guest_of",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="guest_account",
                        to="venues.member",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SignInLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("next_url", models.TextField(blank=True)),
                ("expires_at", models.DateTimeField()),
                ("used_at", models.DateTimeField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("names", models.JSONField(default=list)),
                ("choices", models.JSONField(default=dict)),
                ("preview", models.JSONField(null=True)),
                (
                    "basis",
                    models.CharField(
                        blank=True, help_text="The state of the venue that was previewed.", max_length=64
                    ),
                ),
                ("imported", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadPiece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.PositiveSmallIntegerField(help_text="The file's place in `Upload.names`.")),
                ("content", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="venues.upload"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Venue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.CharField(max_length=64, unique=True)),
                ("name", models.CharField(max_length=200)),
                ("simulated", models.BooleanField(default=False)),
                (
                    "slots",
                    models.PositiveIntegerField(
                        blank=True, help_text="Papers that the venue will accept.", null=True
                    ),
                ),
                ("levels", models.JSONField(default=list, help_text="[value, label] pairs, worst first.")),
                ("cut", models.FloatField(null=True)),
                ("cut_is_borderline", models.BooleanField(default=False)),
                ("import_settings", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "changed_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        help_text="The last change to papers, scores, texts or who wrote them.",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="venues.venue",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="upload",
            name="venue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="venues.venue"
            ),
        ),
        migrations.CreateModel(
            name="Text",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("words", models.PositiveIntegerField()),
                ("body", models.TextField(blank=True)),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="texts", to="venues.venue"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                (
                    "score",
                    models.FloatField(
                        help_text="A value of the venue's scale. Missing is not zero.", null=True
                    ),
                ),
                ("confidence", models.FloatField(help_text="Higher is surer.", null=True)),
                (
                    "ratings",
                    models.JSONField(
                        default=list, help_text="Ratings from the conference system; only shown."
                    ),
                ),
                (
                    "removed",
                    models.BooleanField(
                        default=False, help_text="Gone from the export; kept for its grades."
                    ),
                ),
                (
                    "delegated_by",
                    models.ForeignKey(
                        help_text="Who answers for a subreviewer.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="venues.member",
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reviews", to="venues.paper"
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="reviews",
                        to="venues.member",
                    ),
                ),
                (
                    "remarks",
                    models.ForeignKey(
                        help_text="Fields that graders never see.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="venues.text",
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        help_text="What graders may see.",
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="reviews",
                        to="venues.text",
                    ),
                ),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reviews", to="venues.venue"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="paper",
            name="venue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="papers", to="venues.venue"
            ),
        ),
        migrations.AddField(
            model_name="member",
            name="venue",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="members", to="venues.venue"
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("actor", models.CharField(max_length=255)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("saw_identities", "Saw identities"),
                            ("exported", "Exported"),
                            ("paid", "Paid"),
                            ("changed_access", "Changed access"),
                            ("changed_data", "Changed data"),
                            ("launched", "Launched"),
                        ],
                        max_length=20,
                    ),
                ),
                ("detail", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "paper",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="venues.paper",
                    ),
                ),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit_entries",
                        to="venues.venue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Relation",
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
                            ("author", "Author"),
                            ("conflict", "Conflict"),
                            ("area_chair", "Area chair"),
                            ("assigned", "Assigned reviewer"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="relations",
                        to="venues.member",
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="relations",
                        to="venues.paper",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("paper", "member", "kind"), name="one_relation")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="text",
            constraint=models.UniqueConstraint(fields=("venue", "digest"), name="one_text_per_digest"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("venue", "external_id"), name="one_review_per_id"),
        ),
        migrations.AddConstraint(
            model_name="paper",
            constraint=models.UniqueConstraint(fields=("venue", "external_id"), name="one_paper_per_id"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("venue", "external_id"), name="one_member_per_id"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                condition=models.Q(("email", ""), _negated=True),
                fields=("venue", "email"),
                name="one_member_per_email",
            ),
        ),
    ]
