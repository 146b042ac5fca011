from django.urls import path

from grading.imports import views

app_name = "grade-imports"
urlpatterns = [path("import/grades/", views.upload, name="upload")]
