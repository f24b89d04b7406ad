"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.catalogue import stored_items

HOOKS = Hooks(write=[stored_items.CheckingPicks])
