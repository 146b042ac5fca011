from django.urls import include, path

from desk.meeting.views import decisions
from desk.views import mail, people, reviewer_settings, venues

app_name = "desk"
venue_pages = [
    path("", venues.home, name="home"),
    path("steps/", venues.step_list, name="steps"),
    path("settings/", venues.venue_settings, name="settings"),
    path("reviewers/settings/", reviewer_settings.reviewer_settings, name="reviewer-settings"),
    path("rubric/", venues.rubric, name="rubric"),
    path("audit/", venues.audit_log, name="audit"),
    path("people/", people.people_list, name="people"),
    path("people/<int:pk>/", people.person, name="person"),
    path("mail/", mail.outbox, name="mail"),
    path("conflicts/", people.relations, name="relations"),
    path("conflicts/<int:pk>/remove/", people.remove_relation, name="remove-relation"),
    path("decisions/", decisions.decision_list, name="decisions"),
]
urlpatterns = [path("", venues.venue_list, name="venues"), path("v/<str:venue>/", include(venue_pages))]
