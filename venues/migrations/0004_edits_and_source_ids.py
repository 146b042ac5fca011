import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("venues", "0003_outbox"),
    ]

    operations = [
        migrations.AddField(
            model_name="paper",
            name="source_id",
            field=models.CharField(blank=True, help_text="OpenReview's forum id.", max_length=255),
        ),
        migrations.AddField(
            model_name="review",
            name="source_id",
            field=models.CharField(
                blank=True, help_text="HotCRP's review id, if it is known.", max_length=255
            ),
        ),
        migrations.AddField(
            model_name="venue",
            name="being_deleted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="venue",
            name="edited_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="Edit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("field", models.CharField(max_length=20)),
                (
                    "source_said",
                    models.JSONField(help_text="Null if it has said nothing, as far as is known.", null=True),
                ),
                (
                    "actor",
                    models.CharField(blank=True, help_text="Empty if that is not known.", max_length=255),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="edits",
                        to="venues.member",
                    ),
                ),
                (
                    "paper",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="edits",
                        to="venues.paper",
                    ),
                ),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="edits", to="venues.venue"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("member", None)),
                        fields=("paper", "field"),
                        name="one_edit_of_a_paper",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("paper", None)),
                        fields=("member", "field"),
                        name="one_edit_of_a_member",
                    ),
                    models.UniqueConstraint(
                        fields=("paper", "member", "field"), name="one_edit_of_a_relation"
                    ),
                ],
            },
        ),
    ]
