"""Exporting and erasing all that an installation holds about one person."""
