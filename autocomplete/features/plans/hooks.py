"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.plans import following

HOOKS = Hooks(edited=[following.note_edit])
