"""Running a site: health, logs, the doctor, backups."""
