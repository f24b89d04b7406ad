"""How this feature joins the core."""

from autocomplete.core.hooks import Hooks
from autocomplete.features.matching import synonyms
from autocomplete.features.matching.searcher import MatchingSearcher

HOOKS = Hooks(copy=[synonyms.copy], lists=[synonyms.as_a_list], searcher=[MatchingSearcher])
