from django.urls import path

from inference.evaluation import views

app_name = "evaluation"
urlpatterns = [path("evaluation/", views.report, name="report")]
