"""Running `inference.reader` over a venue, and what pages and exports take from it."""
