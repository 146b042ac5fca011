from django.urls import include, path

from desk.papers import urls as papers
from desk.printing import urls as printing
from inference.ranking import urls as ranking

# Apps whose pages all belong to one venue. The others also have pages outside any venue.
venue_pages = [
    path("", include("crowd.model_grader.urls")),
    path("", include("crowd.peers.urls")),
    path("", include("desk.advice.urls")),
    path("", include("desk.attention.urls")),
    path("", include("inference.assessment.urls")),
    path("", include("inference.evaluation.urls")),
    path(
        "",
        include((ranking.urlpatterns + printing.urlpatterns + papers.among_the_rankings, ranking.app_name)),
    ),
    path("", include(papers)),
    path("", include("desk.area_chairs.urls")),
    path("", include("desk.meeting.urls")),
    path("", include("desk.changes.urls")),
    path("", include("desk.own_reviews.urls")),
    path("", include("desk.reviewers.urls")),
    path("", include("desk.report.urls")),
    path("", include("desk.exports.urls")),
    path("", include("sync.urls")),
    path("", include("grading.imports.urls")),
    path("", include("venues.imports.urls")),
]
urlpatterns = [
    path("", include("venues.urls")),
    path("", include("desk.urls")),
    path("", include("crowd.urls")),
    path("api/", include("peerlens.api.urls")),
    path("manual/", include("peerlens.manual.urls")),
    path("v/<str:venue>/", include(venue_pages)),
]
