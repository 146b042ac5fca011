from django.urls import path

from desk.meeting.views import saving

app_name = "meeting"
urlpatterns = [
    path("decisions/changes/", saving.changes, name="changes"),
    path("recommendations/<int:pk>/", saving.save_recommendation, name="recommend"),
]
