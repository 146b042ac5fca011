from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0006_machine_grades"),
    ]

    operations = [
        migrations.AddField(
            model_name="pooledfeedback",
            name="as_of",
            field=models.DateTimeField(help_text="Whoever had graded by then has had their say.", null=True),
        ),
        migrations.AddField(
            model_name="pooledfeedback",
            name="totals",
            field=models.JSONField(
                default=dict, help_text="By measure: the weighted sum of rounds, and graders."
            ),
        ),
    ]
