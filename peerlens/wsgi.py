import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "peerlens.settings")
application = get_wsgi_application()

# Done before the server forks, so that no request waits for the views or the key to load.
get_resolver().check()
str(settings.SECRET_KEY)
connection.close()
