from importlib.util import find_spec

from django.urls import include, path


def _present(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


urlpatterns = [
    path(prefix, include(module))
    for prefix, module in [
        ("", "venues.urls"),
        ("", "peerlens.desk.urls"),
        ("", "peerlens.operations.urls"),
        ("", "crowd.urls"),
        ("api/", "peerlens.api.urls"),
        ("v/<str:venue>/", "crowd.peers.urls"),
        ("v/<str:venue>/", "inference.attention.urls"),
        ("v/<str:venue>/", "inference.assessment.urls"),
        ("v/<str:venue>/", "inference.evaluation.urls"),
        ("v/<str:venue>/", "inference.ranking.urls"),
        ("v/<str:venue>/", "inference.exports.urls"),
        ("v/<str:venue>/", "grading.imports.urls"),
        ("v/<str:venue>/", "venues.imports.urls"),
    ]
    if _present(module)
]
