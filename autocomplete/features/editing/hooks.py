"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.editing import pruning

HOOKS = Hooks(housekeep=[pruning.prune_as_housekeeping])
