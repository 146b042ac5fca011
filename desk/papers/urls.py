from django.urls import path

from desk.papers import views

app_name = "papers"
urlpatterns = [
    path("papers/<int:pk>/notes/", views.add_note, name="add-note"),
    path("notes/<int:pk>/remove/", views.remove_note, name="remove-note"),
]
# Release 1.0.0 had the paper's page among the ranking's, and its address and name stay.
among_the_rankings = [path("ranking/papers/<int:pk>/", views.paper_page, name="paper")]
