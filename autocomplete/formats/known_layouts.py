"""All that is known of the files that other programs write.

Names of columns and keys are as `normalize` gives them, in any language, and best first.
"""

import re
from collections.abc import Collection
from typing import NamedTuple


class Shape(NamedTuple):
    """An export's first row of data, which tells it in a language whose names are not listed."""

    row: str
    """A pattern of the cells, with tabs between them."""
    text_at: int
    count_at: int


class KnownLayout(NamedTuple):
    name: str
    texts: str = ""
    counts: str = ""
    marks: str = ""
    """It has a column from each of these three that is given."""
    shape: Shape | None = None
    summaries: re.Pattern[str] = re.compile("<empty search>")
    """Texts that are never searches. That one is Algolia's, and outlives renamed columns."""
    ends_in_remainder: bool = False
    count_is_optional: bool = False


EXPORTS = [
    KnownLayout(
        "Google Ads",
        texts="searchterm keyword suchbegriff termederecherche términodebúsqueda "
        "terminediricerca termodepesquisa zoekterm 検索語句",
        counts="impr impressions impressionen impresiones vertoningen 表示回数 clicks",
        marks="impr matchtype addedexcluded campaign adgroup kampagne campagne "
        "campaña キャンペーン",
        summaries=re.compile(r"(?:Tota(?:le?|al)|Gesamt|合計) ?[:：-] ?\S.*"),
    ),
    KnownLayout(
        "Keyword Planner",
        texts="keyword motclé palabraclave parolachiave palavrachave zoekwoord キーワード",
        counts="avgmonthlysearches durchschnsuchanfragenpromonat durchschnittlsuchanfragenpromonat "
        "nombremoyenderecherchesmensuelles promediodebúsquedasmensuales 月間平均検索ボリューム",
        # Keyword, currency, searches and more.
        shape=Shape(r"[^\t]+\t[A-Z]{3}\t[\d ,.]*(?:\t[^\t]*){3,}", text_at=0, count_at=2),
        count_is_optional=True,
    ),
    KnownLayout(
        "Semrush or Ahrefs",
        texts="keyword motclé palabraclave",
        counts="searchvolume volume suchvolumen volumederecherche volumen",
        count_is_optional=True,
    ),
    KnownLayout(
        "Search Console",
        texts="topqueries häufigstesuchanfragen requêteslesplusfréquentes consultasprincipales "
        "上位のクエリ keys",
        counts="impressions impressionen impresiones 表示回数",
        # Query, clicks, impressions, rate and position.
        shape=Shape(
            r"(?!https?://)[^\t]+(?:\t[\d ,.]+){2}\t[\d,.]+\s?%\t[\d,.]+", text_at=0, count_at=2
        ),
    ),
    KnownLayout("Algolia", texts="search", counts="count"),
    KnownLayout(
        "Matomo",
        texts="label bezeichnung libellé etiqueta",
        counts="searches nbvisits visits suchen besuche recherches visites búsquedas visitas",
        ends_in_remainder=True,
    ),
    KnownLayout("Matomo's API", counts="nbvisits", ends_in_remainder=True),
]
OTHER = KnownLayout(
    "",
    texts="""
        customersearchterm
        searchquery searchterm searchkeyword searchphrase searchtext searchstring query topqueries
        originalquery queries searchqueries searchterms keyword keywords text sentence phrase search
        term terms q suchbegriff suchbegriffe suchanfrage häufigstesuchanfragen requête recherche
        consulta búsqueda suggestion label keys word words
    """,
    counts="""
        count searches totalsearches searchcount numberofsearches totaluniquesearches uniquesearches
        eventcount impressions impr nbvisits visits times frequency freq occurrences counts cnt n
        weight searchvolume volume popularity anzahl häufigkeit impressionen suchen nombre total
        sessions totalsessions views users totalusers clicks
    """,
)
"""For all files. It comes before the others where a file has several of these columns."""

OURS = KnownLayout("Our own export")
"""It has no totals, and each of its texts was a sentence, whatever it looks like."""

TEXT_NAMES = list(dict.fromkeys(name for each in (OTHER, *EXPORTS) for name in each.texts.split()))
COUNT_NAMES = list(
    dict.fromkeys(name for each in (OTHER, *EXPORTS) for name in each.counts.split())
)
DATE_NAMES = "date timestamp time datetime createdat day month week ts datum".split()
EXTRA_NAMES = {
    "tags": {"tags"},
    "data": {"data", "url", "image", "label"},
    "results": {"nbhits", "results"},
}
INDEX_COLUMN = re.compile(r"(?:unnamed\d+)?")
"""The name that pandas gives its index: none, or "Unnamed: 0" once it has read that back."""
NOT_A_COUNT = re.compile(
    r"(?:user|session|visitor|row|event|client|query)?id|rank|position|no|nr|index|row|year|ctr"
    r"|nbhits|status|page|price|.*(?:result|rate|latency|duration|percent).*|searchfrequencyrank"
    rf"|{INDEX_COLUMN.pattern}"
)
CATALOGUE_COLUMN = re.compile(
    r"(?:variant|product)?sku|(?:variant|regular|sale)?price|ean|upc|gtin"
)
"""A column that shows a table to be a catalogue of products."""
PRODUCT_NUMBER = re.compile(
    r".*(?:weight|gewicht|poids|peso|grams|height|width|length|depth|size|price|preis|prix|precio"
    r"|cost|stock|inventory|quantity|qty|rating|sku|barcode).*|volumen?|mass|kg|lbs?|ean|upc|gtin"
    r"|isbn|(?:product|item|variant|category)(?:id|no|number)"
)
"""A column of numbers that, outside a table of searches, may describe a product."""
TIME_COLUMN = re.compile(r".*(?:date|(?<!all)time|timestamp|edat|edon)|hour|epoch")
"""A column whose numbers may be times, such as "searched at"."""

# What reports write in the place of a search. Visitors may search for the last two kinds too.
PLACEHOLDERS = {"(other)", "(others)", "(not set)", "(not provided)", "(other queries)"}
TOTALS = {"total", "totals", "grand total", "overall total", "sum", "summe", "gesamt", "all"}
TOTALS |= {"total:", "gesamtsumme", "insgesamt", "gesamtergebnis", "合計"}
REMAINDERS = {"others", "other", "all others", "all other", "andere", "sonstige", "autres"}
LABELS = PLACEHOLDERS | TOTALS | REMAINDERS


def by_names(names: Collection[str]) -> KnownLayout:
    for export in EXPORTS:
        needed = filter(None, (export.texts, export.counts, export.marks))
        if all(set(listed.split()) & set(names) for listed in needed):
            return export
    return OTHER


def by_shape(row: str) -> KnownLayout:
    shaped = (each for each in EXPORTS if each.shape and re.fullmatch(each.shape.row, row))
    return next(shaped, OTHER)
