from django.urls import path

from desk.attention.views import reviews, work_list

app_name = "attention"
urlpatterns = [
    path("attention/", work_list.attention, name="report"),
    path("attention/<int:pk>/", work_list.handle_flag, name="flag"),
    path("attention/act/", work_list.act, name="act"),
    path("attention/ask/", work_list.ask_many, name="ask-many"),
    path("attention/read/", work_list.read_again, name="read"),
    path("reviews/", reviews.review_list, name="reviews"),
    path("reviews/<int:pk>/", reviews.review_page, name="review"),
    path("reviews/<int:pk>/drawer/", reviews.drawer, name="drawer"),
    path("reviews/<int:pk>/act/", reviews.act_on_review, name="act-on-review"),
    path("reviews/grades/<int:pk>/", reviews.exclude_grade, name="exclude-grade"),
]
