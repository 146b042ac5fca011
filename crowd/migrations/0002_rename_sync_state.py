from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("crowd", "0001_initial")]

    operations = [migrations.RenameModel("Upkeep", "SyncState")]
