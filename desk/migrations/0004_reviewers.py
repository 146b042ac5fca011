import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("desk", "0003_work_list"),
        ("inference", "0006_work_list"),
        ("venues", "0011_erasures"),
    ]

    operations = [
        migrations.CreateModel(
            name="AdviceMail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="advice_mail",
                        to="venues.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AdviceSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "shown",
                    models.BooleanField(
                        default=False, help_text="Reviewers see the advice, and are mailed about it."
                    ),
                ),
                (
                    "mailed_for",
                    models.CharField(
                        blank=True, help_text="The venue's state at the last pass.", max_length=100
                    ),
                ),
                (
                    "venue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="advice_settings",
                        to="venues.venue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CarriedRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("edition", models.CharField(help_text="The earlier edition's short name.", max_length=64)),
                ("edition_name", models.CharField(max_length=200)),
                ("edition_began", models.DateTimeField(help_text="Puts the editions in order.")),
                ("email", models.CharField(blank=True, db_index=True, max_length=254)),
                ("profile_id", models.CharField(blank=True, db_index=True, max_length=255)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("invite", "Invite again"),
                            ("promote", "Promote"),
                            ("do_not_invite", "Do not invite"),
                        ],
                        max_length=15,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "reviews",
                    models.JSONField(
                        default=list, help_text="Each has `facts`, and whom it is `hidden_from`."
                    ),
                ),
                ("prior", models.JSONField(help_text="That edition's `QualityPrior`.", null=True)),
                ("frozen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="carried_records",
                        to="venues.venue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dispute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "flag",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dispute",
                        to="inference.flag",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="inference.revisionrequest",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "replies",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("months", models.PositiveSmallIntegerField()),
                ("set_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "venue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="retention",
                        to="venues.venue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewerNote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("invite", "Invite again"),
                            ("promote", "Promote"),
                            ("do_not_invite", "Do not invite"),
                        ],
                        max_length=15,
                    ),
                ),
                ("reason", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="venues.member",
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviewer_note",
                        to="venues.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Thanks",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sent_at", models.DateTimeField(help_text="Until then, only chairs know of it.", null=True)),
                ("message", models.TextField(blank=True)),
                (
                    "listed_as",
                    models.CharField(
                        blank=True, help_text="Empty unless they agreed to that.", max_length=255
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="thanks", to="venues.member"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "thanks",
            },
        ),
    ]
