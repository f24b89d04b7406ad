"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.tags import registry

HOOKS = Hooks(write=[registry.CheckingTags], copy=[registry.copy])
