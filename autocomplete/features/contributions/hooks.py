"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.contributions import receipts, undoable

HOOKS = Hooks(
    write=[receipts.KeepingReceipts],
    edited=[receipts.remove_with_sentences],
    erase=[receipts.erase],
    unlink=[receipts.unlink],
    tidy=[undoable.expire_some],
)
