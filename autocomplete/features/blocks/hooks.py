"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.blocks import lists
from autocomplete.features.blocks.screen import BlockScreen

HOOKS = Hooks(copy=[lists.copy], lists=[lists.as_lists], screen=[BlockScreen])
