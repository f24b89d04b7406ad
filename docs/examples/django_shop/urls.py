from contextlib import suppress

from django.conf import settings
from django.http import HttpResponse
from django.urls import path
from django.utils.html import format_html
from django.views.decorators.cache import never_cache

from autocomplete import InvalidInputError, make_token, visitor_of
from django_shop import search

PAGE = """<!doctype html><title>Shop</title>
<form><input name="q" aria-label="Search" data-autocomplete data-token="{}"
  data-sections="default:4,products:4" data-commit="off"></form>
<script src="/search/autocomplete.js" defer></script>"""


@never_cache
def home(request):
    user = request.user.pk  # None for a guest.
    if text := request.GET.get("q", "").strip():
        with suppress(InvalidInputError):  # A text that is too long is not worth learning.
            search.history().commit_later(
                text, user=user and str(user), visitor=visitor_of(request)
            )
    token = make_token(settings.SEARCH_TOKEN_SECRET, ["default", "products"], user=user)
    return HttpResponse(format_html(PAGE, token))


urlpatterns = [path("", home)]
