from django.urls import path

from inference.ranking.views import papers, venue, what_if

app_name = "ranking"
urlpatterns = [
    path("ranking/", papers.table, name="table"),
    path("ranking/run/", venue.start, name="start"),
    path("ranking/summary/", venue.summary, name="summary"),
    path("ranking/reviewers/", venue.reviewers, name="reviewers"),
    path("ranking/reviews/", venue.reviews, name="reviews"),
    path("ranking/what-if/", what_if.ask, name="what_if"),
    path("ranking/what-if/<int:pk>/", what_if.result, name="what_if_result"),
    path("ranking/slots/", what_if.adopt_slots, name="slots"),
]
