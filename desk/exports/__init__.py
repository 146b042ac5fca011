"""Results as files. `catalog` lists the tables and the formats; `write_export` there is the way in."""
