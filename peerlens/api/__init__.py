"""The HTTP API. `v1/` holds its operations, which call the same services as the pages."""
