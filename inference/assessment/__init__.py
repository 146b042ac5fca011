"""Running PGPR on a venue, and showing and using what it found."""
