from django.urls import path

from inference.assessment import views

app_name = "assessment"
urlpatterns = [
    path("assessment/", views.overview, name="overview"),
    path("assessment/model/", views.download_model, name="model"),
    path("assessment/model/save/", views.save_model, name="save-model"),
    path("assessment/reader/", views.reader, name="reader"),
    path("graders/", views.graders, name="graders"),
]
