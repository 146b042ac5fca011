from django.urls import path

from desk.attention import views

app_name = "attention"
urlpatterns = [
    path("attention/", views.attention, name="report"),
    path("attention/<int:pk>/", views.handle_flag, name="flag"),
    path("attention/read/", views.read_again, name="read"),
    path("reviews/", views.review_list, name="reviews"),
    path("reviews/<int:pk>/", views.review_page, name="review"),
    path("reviews/grades/<int:pk>/", views.exclude_grade, name="exclude-grade"),
]
