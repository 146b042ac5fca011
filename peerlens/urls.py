from django.urls import include, path

# Apps whose pages all belong to one venue. The others also have pages outside any venue.
venue_pages = [
    path("", include("crowd.peers.urls")),
    path("", include("desk.attention.urls")),
    path("", include("inference.assessment.urls")),
    path("", include("inference.evaluation.urls")),
    path("", include("inference.ranking.urls")),
    path("", include("desk.meeting.urls")),
    path("", include("desk.exports.urls")),
    path("", include("grading.imports.urls")),
    path("", include("venues.imports.urls")),
]
urlpatterns = [
    path("", include("venues.urls")),
    path("", include("desk.urls")),
    path("", include("crowd.urls")),
    path("api/", include("peerlens.api.urls")),
    path("v/<str:venue>/", include(venue_pages)),
]
