from django.urls import include, path

from crowd.views import batch, launch, links, pay, worker

app_name = "crowd"

of_a_batch = [
    path("", batch.page, name="batch"),
    path("publish/", launch.publish, name="publish"),
    path("edit/", launch.edit, name="edit"),
    path("discard/", launch.discard, name="discard"),
    path("control/", batch.control, name="control"),
    path("work/", pay.work_list, name="work"),
    path("work/<int:number>/", pay.assignment_page, name="assignment"),
    path("queue/", pay.queue, name="queue"),
    path("ledger/", pay.ledger_page, name="ledger"),
    path("ledger.csv", pay.ledger_csv, name="ledger-csv"),
    path("links/", links.change, name="links"),
    path("links/<int:number>/codes.csv", links.codes_csv, name="codes"),
    path("owed.csv", links.owed_csv, name="owed"),
]

urlpatterns = [
    path("v/<str:venue>/batches/", batch.index, name="batches"),
    path("v/<str:venue>/batches/new/<slug:channel>/", launch.new, name="new"),
    path("v/<str:venue>/batches/<int:pk>/", include(of_a_batch)),
    path("work/hit/<slug:token>/", worker.arrive, {"channel": "mturk"}, name="hit"),
    path("work/study/<slug:token>/", worker.arrive, {"channel": "prolific"}, name="study"),
    path("work/link/<slug:token>/", worker.open_link, name="link"),
    path("work/<slug:token>/", worker.assignment_page, name="turn"),
    path("work/<slug:token>/<int:number>/", worker.task_page, name="task"),
]
