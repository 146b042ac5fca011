"""Settings of the API."""

import environ

__all__ = ["API_CALLS_A_MINUTE", "REST_FRAMEWORK", "SPECTACULAR_SETTINGS"]

API_CALLS_A_MINUTE = environ.Env().int("PEERLENS_API_CALLS_A_MINUTE", default=600)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["peerlens.api.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["peerlens.api.authentication.TokenAllows"],
    "DEFAULT_THROTTLE_CLASSES": ["peerlens.api.authentication.AccountThrottle"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "peerlens.api.bodies.AlwaysJson",
    "DEFAULT_PARSER_CLASSES": ["peerlens.api.bodies.BoundedJsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "peerlens.api.errors.respond",
    # An error may quote a lone surrogate, which UTF-8 cannot carry.
    "UNICODE_JSON": False,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Peerlens API",
    "VERSION": "1",
    "DESCRIPTION": (
        "Send a token as `Authorization: Bearer TOKEN`. It acts as its owner, with the same roles and "
        "conflicts as on the pages. `id` is Peerlens's number for a row; `paper_id`, `review_id` and "
        "`reviewer_id` are the conference's own. Long work answers 202 with a job to poll."
    ),
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    "POSTPROCESSING_HOOKS": [],
}
