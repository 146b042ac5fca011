from django.urls import path

from desk.printing import views

# They join the namespace `ranking`, whose own package may not read flags.
urlpatterns = [
    path("ranking/panels.pdf", views.pdf, name="pdf"),
    path("ranking/pdfs/<int:pk>/", views.made_pdf, name="made_pdf"),
]
