"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.recent import latest

HOOKS = Hooks(write=[latest.NotingSearches], forget=[latest.forget], tidy=[latest.expire_some])
