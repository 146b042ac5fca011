from venues.masking import index_names, mask  # noqa: F401
