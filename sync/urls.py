from django.urls import path

from sync import views

app_name = "sync"
urlpatterns = [
    path("connection/", views.connection_page, name="connection"),
    path("connection/pushes/<int:pk>/", views.push_page, name="push"),
    path("connection/pushes/<int:pk>/decisions.csv", views.decisions_file, name="decisions-file"),
]
