from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from peerlens.manual.pages import CONTENTS, page_names, page_url, rendered, title_of
from peerlens.navigation import Link
from venues.guards import public


@public
def page(request: HttpRequest, name: str = "chairs") -> HttpResponse:
    if name not in page_names():
        raise Http404
    contents = {
        group: [Link(title_of(each), page_url(each), current=each == name) for each in names]
        for group, names in CONTENTS.items()
    }
    return render(request, "manual/page.html", {"page": rendered(name), "contents": contents})
