from django.urls import path

from desk.changes import views

app_name = "changes"
urlpatterns = [
    path("changes/", views.recent, name="recent"),
    path("changes/unanswered/", views.unanswered, name="unanswered"),
    path("changes/unentered/", views.unentered, name="unentered"),
]
