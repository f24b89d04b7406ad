"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.guard import personal, screen, sensitive

HOOKS = Hooks(
    write=[personal.IgnoringPersonalData],
    screen=[screen.GuardScreen],
    flag=[sensitive.is_sensitive],
)
