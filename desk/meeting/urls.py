from django.urls import path

from desk.meeting.views import agenda, bulk, decisions, saving

app_name = "meeting"
urlpatterns = [
    path("decisions/changes/", saving.changes, name="changes"),
    path("decisions/bulk/", bulk.proposal, name="bulk"),
    path("decisions/bulk/<int:pk>/undo/", bulk.undo, name="undo"),
    path("decisions/agenda/", agenda.agenda_page, name="agenda"),
    path("decisions/agenda/<int:pk>/", agenda.who_leaves, name="who-leaves"),
    path("decisions/agenda/<int:pk>/paper/", agenda.projected_paper, name="projected-paper"),
    path("decisions/agenda/<int:pk>/remove/", agenda.remove, name="remove-from-agenda"),
    path("decisions/last-check/", decisions.last_check, name="last-check"),
    path("decisions/labels/", decisions.labels, name="labels"),
    path("decisions/recommendations/", decisions.recommendations, name="recommendations"),
    path("recommendations/<int:pk>/", saving.save_recommendation, name="recommend"),
]
