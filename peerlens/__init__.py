import moved  # noqa: F401 (keeps the import paths of earlier releases working)
