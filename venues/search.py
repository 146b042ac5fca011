from django.db.models import Q

from venues.access import Viewer


def paper_matches(words: str, path: str = "") -> Q:
    """Rows whose paper, found at `path` (such as "paper__"), has this id or these words in its title."""
    if not words:
        return Q()
    return Q(**{f"{path}external_id__iexact": words}) | Q(**{f"{path}title__icontains": words})


def tracks(viewer: Viewer) -> list[tuple[str, str]]:
    names = viewer.papers().exclude(track="").order_by("track").values_list("track", flat=True).distinct()
    return [(name, name) for name in names]
