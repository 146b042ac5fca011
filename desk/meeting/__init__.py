"""From a ranking to decisions: recommendations, clear cases, the agenda and the last check."""
