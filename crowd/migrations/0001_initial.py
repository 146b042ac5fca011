from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import crowd.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("grading", "0001_initial"),
        ("venues", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("channel", models.CharField(max_length=20)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("stopped", "Stopped"),
                            ("done", "Done"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("endpoint", models.URLField(blank=True)),
                (
                    "graders_per_review",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(200),
                        ],
                    ),
                ),
                (
                    "reviews_per_person",
                    models.PositiveIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(500000),
                        ],
                    ),
                ),
                (
                    "minutes",
                    models.PositiveSmallIntegerField(
                        default=12,
                        help_text="For one review.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(120),
                        ],
                    ),
                ),
                (
                    "days_open",
                    models.PositiveSmallIntegerField(
                        default=7,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(365),
                        ],
                    ),
                ),
                (
                    "reward",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        help_text="For one review.",
                        max_digits=12,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                ("currency", models.CharField(default="USD", max_length=3)),
                (
                    "budget",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        max_digits=12,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000),
                        ],
                    ),
                ),
                (
                    "confirmed_cost",
                    models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12),
                ),
                (
                    "options",
                    models.JSONField(
                        blank=True, default=dict, help_text="What only its channel understands."
                    ),
                ),
                (
                    "completion_code",
                    models.CharField(default=crowd.models.fields.completion_code, max_length=20),
                ),
                ("contact", models.EmailField(blank=True, max_length=254)),
                ("consent_text", models.TextField(blank=True)),
                (
                    "statement",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("public", "These reviews are public."),
                            (
                                "agreed",
                                "Their writers agreed that people outside the committee may read these reviews.",
                            ),
                        ],
                        max_length=10,
                    ),
                ),
                ("statement_by", models.CharField(blank=True, max_length=254)),
                (
                    "doubtful",
                    models.CharField(
                        choices=[
                            ("pay", "Pay for it, leave it out of the results and replace it"),
                            ("hold", "Leave it out and replace it, and let a person decide on the pay"),
                        ],
                        default="pay",
                        max_length=10,
                    ),
                ),
                ("has_gold", models.BooleanField(default=False)),
                ("exclude_marked", models.BooleanField(default=False)),
                (
                    "stop_at_sd",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.05),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "rehearsed",
                    models.BooleanField(default=False, help_text="Simulated workers have taken part."),
                ),
                (
                    "restored",
                    models.BooleanField(default=False, help_text="From an archive, so a record only."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("published_at", models.DateTimeField(blank=True, null=True)),
                ("paused_at", models.DateTimeField(blank=True, null=True)),
                ("closes_at", models.DateTimeField(blank=True, null=True)),
                ("synced_at", models.DateTimeField(blank=True, null=True)),
                (
                    "weighed_at",
                    models.DateTimeField(
                        blank=True, help_text="The grades last held to `stop_at_sd`.", null=True
                    ),
                ),
                ("sync_error", models.TextField(blank=True)),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="venues.venue"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="DeclaredConflict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "relation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="declared",
                        to="venues.relation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FeedbackRelease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("typical", models.JSONField(default=dict, help_text="The median reviewer's ratings.")),
                ("released_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "venue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback_release",
                        to="venues.venue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "position",
                    models.PositiveIntegerField(help_text="0 for the review that most needs grades."),
                ),
                ("wanted", models.PositiveSmallIntegerField()),
                ("taken", models.PositiveSmallIntegerField(default=0)),
                (
                    "closed",
                    models.BooleanField(default=False, help_text="Its quality is known well enough already."),
                ),
                (
                    "gold",
                    models.FloatField(
                        blank=True, help_text="A known grade, which tests the graders.", null=True
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="crowd.batch"
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batch_items",
                        to="venues.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.CharField(max_length=100)),
                (
                    "token",
                    models.CharField(default=crowd.models.fields.unguessable, max_length=32, unique=True),
                ),
                ("cap", models.PositiveIntegerField()),
                ("admitted", models.PositiveIntegerField(default=0)),
                ("expires_at", models.DateTimeField()),
                ("revoked", models.BooleanField(default=False)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="crowd.batch"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="LinkHolder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="link_holder",
                        to="venues.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(default=crowd.models.fields.unguessable, max_length=32)),
                (
                    "token",
                    models.CharField(default=crowd.models.fields.unguessable, max_length=32, unique=True),
                ),
                ("external_id", models.CharField(blank=True, max_length=64)),
                ("first_sent_at", models.DateTimeField(null=True)),
                ("places", models.PositiveIntegerField()),
                (
                    "reward",
                    models.DecimalField(
                        decimal_places=2, default=Decimal("0"), help_text="For one place.", max_digits=12
                    ),
                ),
                (
                    "fee",
                    models.DecimalField(
                        decimal_places=2, default=Decimal("0"), help_text="For one place.", max_digits=12
                    ),
                ),
                (
                    "offered",
                    models.CharField(
                        blank=True, help_text="The offer that the marketplace confirmed.", max_length=80
                    ),
                ),
                (
                    "settled",
                    models.BooleanField(default=False, help_text="Nothing can change until the offer does."),
                ),
                (
                    "retired",
                    models.BooleanField(
                        default=False, help_text="Settled for good; unused places cost nothing."
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="listings", to="crowd.batch"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listings",
                        to="crowd.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("worker", models.CharField(help_text="The person's id on the channel.", max_length=100)),
                ("external_id", models.CharField(max_length=100)),
                (
                    "token",
                    models.CharField(default=crowd.models.fields.unguessable, max_length=32, unique=True),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("graded", models.PositiveIntegerField(default=0)),
                ("skipped", models.PositiveSmallIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("finished", "Finished here"),
                            ("submitted", "Handed in"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("returned", "Returned"),
                            ("lapsed", "Timed out"),
                        ],
                        default="working",
                        max_length=10,
                    ),
                ),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("approve", "Approve"),
                            ("reject", "Reject"),
                            ("ask_return", "Ask for a return"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "ground",
                    models.CharField(
                        blank=True, help_text="The marketplace's name for the reason.", max_length=30
                    ),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("consented_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                (
                    "pays_itself_at",
                    models.DateTimeField(help_text="When the marketplace approves it unasked.", null=True),
                ),
                (
                    "grader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="grading.grader",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="crowd.batch",
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="crowd.link",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="crowd.listing",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OptOut",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="opt_out",
                        to="venues.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(choices=[("reward", "Reward"), ("bonus", "Bonus")], max_length=10)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("intended", "Intended"),
                            ("sending", "Sending"),
                            ("confirmed", "Confirmed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="intended",
                        max_length=10,
                    ),
                ),
                ("key", models.CharField(default=crowd.models.fields.unguessable, max_length=64)),
                ("amount", models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12)),
                ("fee", models.DecimalField(decimal_places=2, default=Decimal("0"), max_digits=12)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="payments",
                        to="crowd.assignment",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Mismatch",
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
                            ("no_work", "Handed in there, but not finished here"),
                            ("bad_receipt", "Handed in without our receipt"),
                            ("wrong_code", "Finished with a wrong completion code"),
                            ("not_handed_in", "Graded here, but not handed in there"),
                            ("doubtful", "Doubtful work, held for a decision"),
                            ("decided_elsewhere", "Decided on the marketplace, not here"),
                            ("refused", "The marketplace refused a decision"),
                            ("bonus_unclear", "A bonus may or may not have been paid"),
                            ("bonus_refused", "The marketplace refused a bonus"),
                            ("listing", "The marketplace's HIT or study differs from ours"),
                            ("cost", "The marketplace charged another amount"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        help_text="What it is about, so that it is queued once.", max_length=100
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "resolution",
                    models.CharField(blank=True, help_text="Empty while it waits.", max_length=300),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mismatches",
                        to="crowd.assignment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mismatches",
                        to="crowd.batch",
                    ),
                ),
                (
                    "payment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mismatches",
                        to="crowd.payment",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "mismatches",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="PooledFeedback",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ratings", models.JSONField(help_text="By criterion, and `overall`.")),
                ("mailed", models.BooleanField(default=False)),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pooled_feedback",
                        to="venues.member",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pools",
                        to="crowd.feedbackrelease",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "turn",
                    models.PositiveIntegerField(
                        default=0, help_text="How many of the assignment's tasks came before."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("skipped", "Skipped"),
                            ("answered", "Awaiting confirmation"),
                            ("recorded", "Recorded"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("holds_place", models.BooleanField(default=False)),
                ("leased_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "expires_at",
                    models.DateTimeField(help_text="Empty once answered, or for no time limit.", null=True),
                ),
                ("answers", models.JSONField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("marks", models.JSONField(default=list)),
                (
                    "assignment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="crowd.assignment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="crowd.batch",
                    ),
                ),
                (
                    "grade",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="tasks",
                        to="grading.grade",
                    ),
                ),
                (
                    "grader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="grading.grader"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="crowd.item"
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="venues.text",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upkeep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "reminded_at",
                    models.DateTimeField(
                        help_text="Whoever is late and was mailed before is due.", null=True
                    ),
                ),
                (
                    "settled_for",
                    models.CharField(
                        blank=True, help_text="A digest of people and conflicts.", max_length=32
                    ),
                ),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="crowd.batch"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.CharField(max_length=254)),
                ("mailed_at", models.DateTimeField()),
                (
                    "refused",
                    models.BooleanField(
                        default=False, help_text="The mail server would not take the address."
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="crowd.batch",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="venues.member"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("batch", "member"), name="invited_once_a_batch")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["batch", "taken", "position"], name="crowd_item_batch_i_cfde58_idx"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("batch", "review"), name="review_once_a_batch"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("taken__lte", models.F("wanted"))), name="never_overfilled"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("listing", "external_id", "worker"), name="once_a_listing"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("link", "external_id"), name="once_a_link"),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.UniqueConstraint(fields=("assignment", "key"), name="paid_once"),
        ),
        migrations.AddConstraint(
            model_name="mismatch",
            constraint=models.UniqueConstraint(fields=("batch", "kind", "subject"), name="queued_once"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["grader", "item"], name="crowd_task_grader__621be7_idx"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["batch", "state", "holds_place", "grader"], name="crowd_task_batch_i_977b58_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("holds_place", True)), fields=["expires_at"], name="running_leases"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                condition=models.Q(("holds_place", True)),
                fields=("item", "grader"),
                name="one_place_a_grader",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("assignment", "turn"), name="one_task_a_turn"),
        ),
    ]
