from django.conf import settings
from django.http import HttpResponse
from django.urls import path
from django.utils.html import format_html
from django.views.decorators.cache import never_cache

from autocomplete import make_token

PAGE = """<!doctype html><title>Shop</title>
<form><input name="q" aria-label="Search" data-autocomplete data-token="{}"
  data-sections="default:4,products:4"></form>
<script src="/search/autocomplete.js" defer></script>"""


@never_cache
def home(request):
    user = request.user.pk  # None for a guest.
    token = make_token(settings.SEARCH_TOKEN_SECRET, ["default", "products"], user=user)
    return HttpResponse(format_html(PAGE, token))


urlpatterns = [path("", home)]
