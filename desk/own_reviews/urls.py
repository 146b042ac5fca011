from django.urls import path

from desk.own_reviews import views

app_name = "own_reviews"
urlpatterns = [
    path("your-reviews/", views.own_page, name="page"),
    path("your-reviews/<int:pk>/answer/", views.answer, name="answer"),
    path("your-reviews/listing/", views.listing, name="listing"),
    path("your-reviews/certificate.pdf", views.certificate, name="certificate"),
    path("reviewers/links.csv", views.links, name="links"),
]
