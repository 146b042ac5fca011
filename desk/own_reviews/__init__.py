"""A reviewer's own page: their reviews, the advice and the requests on them, and their answers."""
