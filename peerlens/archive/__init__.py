"""A whole venue as one file: a ZIP with a manifest and one JSON lines file for each model.

`contents` works out which models belong to a venue, so a new model is archived without being listed.
"""

FORMAT = "peerlens-venue"
VERSION = 1
MANIFEST = "manifest.json"
