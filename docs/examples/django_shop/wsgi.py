from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from autocomplete import create_app
from django_shop.database import url_of

shop = get_wsgi_application()
search = create_app(
    database_url=url_of(connection).render_as_string(hide_password=False),
    auto_migrate=False,
    token_secret=settings.SEARCH_TOKEN_SECRET,
    max_waiting_commits=6,  # Fewer than the server's threads.
)
application = DispatcherMiddleware(shop, {"/search": search})
