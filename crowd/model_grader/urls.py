from django.urls import path

from crowd.model_grader import views

app_name = "model_grader"

urlpatterns = [
    path("batches/model/new/", views.launch, name="launch"),
    path("batches/model/<int:pk>/", views.batch_page, name="batch"),
    path("batches/model/<int:pk>/control/", views.control, name="control"),
]
