"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.visitors import counting, records

HOOKS = Hooks(
    write=[counting.RecordingVisitors],
    erase=[records.erase],
    forget=[records.forget],
    tidy=[records.expire_some],
)
