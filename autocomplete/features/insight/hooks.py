"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.insight import counting

HOOKS = Hooks(
    write=[counting.CountingDays],
    edited=[counting.remove_with_sentences],
    erase=[counting.erase],
    unlink=[counting.unlink],
    tidy=[counting.expire_some],
)
