import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("venues", "0010_index_of_decisions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=[("member", "Member"), ("grader", "Grader")], max_length=6),
                ),
                (
                    "fingerprint",
                    models.CharField(
                        help_text="A hash of their email or of one of their ids.", max_length=64
                    ),
                ),
                (
                    "pseudonym",
                    models.CharField(help_text="The id that their member or grader has now.", max_length=32),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "venue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="erasures",
                        to="venues.venue",
                    ),
                ),
            ],
        ),
    ]
