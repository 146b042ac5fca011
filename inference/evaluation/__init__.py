"""How the latest runs did against a venue's decisions, beside simpler methods."""
