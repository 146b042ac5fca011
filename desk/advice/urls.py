from django.urls import path

from desk.advice import views

app_name = "advice"
urlpatterns = [path("check-draft/", views.check_draft, name="draft")]
