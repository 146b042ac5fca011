from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("venues", "0007_link_used_by"),
    ]

    operations = [
        migrations.AddField(
            model_name="paper",
            name="metareviews",
            field=models.JSONField(
                default=list,
                help_text="The ids of its HotCRP metareviews and their writers, which the CSVs do not mark.",
            ),
        ),
    ]
