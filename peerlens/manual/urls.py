from django.urls import path

from peerlens.manual import views

app_name = "manual"
urlpatterns = [
    path("", views.page, name="start"),
    path("<slug:name>/", views.page, name="page"),
]
