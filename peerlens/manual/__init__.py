"""The manual in docs/, served by the site, and the Help link that leads into it."""
