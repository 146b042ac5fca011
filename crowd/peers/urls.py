from django.urls import path

from crowd.peers.views import chair, feedback, grader

app_name = "peers"

urlpatterns = [
    path("batches/committee/new/", chair.launch, name="launch"),
    path("batches/committee/<int:pk>/", chair.batch_page, name="batch"),
    path("batches/committee/<int:pk>/control/", chair.control, name="control"),
    path("batches/committee/<int:pk>/links.csv", chair.links, name="links"),
    path("batches/committee/feedback/", feedback.release, name="release"),
    path("queue/", grader.queue_page, name="queue"),
    path("queue/<int:pk>/", grader.task_page, name="task"),
    path("queue/<int:pk>/decline/", grader.decline, name="decline"),
    path("queue/opt-out/", grader.opt_out, name="opt-out"),
    path("unsubscribe/<str:token>/", grader.unsubscribe, name="unsubscribe"),
    path("feedback/", feedback.own, name="feedback"),
]
