from django.core.wsgi import get_wsgi_application
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from django_shop import search

application = DispatcherMiddleware(get_wsgi_application(), {"/search": search.routes()})
