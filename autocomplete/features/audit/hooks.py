"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.audit import quotations, trail

HOOKS = Hooks(
    edited=[quotations.write_without_erased], forget=[trail.forget], housekeep=[trail.expire]
)
