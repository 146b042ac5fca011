from django.urls import path

from desk.reviewers import views

app_name = "reviewers"
urlpatterns = [
    path("reviewers/", views.record_list, name="list"),
    path("reviewers/<int:pk>/", views.record_page, name="record"),
    path("reviewers/<int:pk>/choose/", views.choose, name="choose"),
    path("reviewers/best/", views.best, name="best"),
    path("reviewers/carry/", views.carry, name="carry"),
]
