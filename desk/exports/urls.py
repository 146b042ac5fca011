from django.urls import path

from desk.exports import views

app_name = "exports"
urlpatterns = [
    path("export/", views.downloads, name="downloads"),
    path("export/<slug:table>.<slug:format>", views.download, name="download"),
]
