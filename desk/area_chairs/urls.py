from django.urls import path

from desk.area_chairs import views

app_name = "area_chairs"
urlpatterns = [
    path("area-chairs/", views.table, name="table"),
    path("area-chairs/digests/", views.digests_page, name="digests"),
    path("area-chairs/<int:pk>/digest/", views.digest_page, name="digest"),
]
