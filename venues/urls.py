from django.urls import path

from venues.views import jobs, signin

urlpatterns = [
    path("sign-in/", signin.sign_in, name="sign-in"),
    path("sign-in/<str:token>/", signin.open_link, name="open-link"),
    path("sign-out/", signin.sign_out, name="sign-out"),
    path("v/<str:venue>/jobs/<int:pk>/", jobs.job, name="job"),
]
