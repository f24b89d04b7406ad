"""The column names and habits of the files that other programs export.

To support another program's export, add a `KnownLayout` to `KNOWN_LAYOUTS`. Names of columns and
keys are written as `columns.normalize` gives them. They may be in any language, and are listed with
the most preferred first.
"""

import re
from collections.abc import Collection
from typing import NamedTuple


class Shape(NamedTuple):
    """The look of an export's first data row, which identifies it in a language we do not list."""

    row: str
    """A regular expression for the row's cells, joined by tabs."""
    text_at: int
    count_at: int


class KnownLayout(NamedTuple):
    """How to recognise one program's export, and what is special about reading it.

    `texts`, `counts` and `markers` are lists of column names, separated by spaces. A table has this
    layout if it has a column from each of those lists that is not empty.
    """

    name: str
    texts: str = ""
    counts: str = ""
    markers: str = ""
    """Other columns that tell this export from those with the same text and count columns."""
    shape: Shape | None = None
    summaries: re.Pattern[str] = re.compile("<empty search>")
    """Matches texts that are never searches.

    The default is Algolia's. It applies to other layouts too, as users rename Algolia's columns.
    """
    ends_in_remainder: bool = False
    """Whether the export ends in a row such as "Others" that sums up the rest."""
    count_is_optional: bool = False
    """Whether a row without a count is skipped, instead of being a bad row."""


KNOWN_LAYOUTS = [
    KnownLayout(
        "Google Ads",
        texts="searchterm keyword suchbegriff termederecherche términodebúsqueda "
        "terminediricerca termodepesquisa zoekterm 検索語句",
        counts="impr impressions impressionen impresiones vertoningen 表示回数 clicks",
        markers="impr matchtype addedexcluded campaign adgroup kampagne campagne "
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
"""The first layout that fits a table wins, so a specific one must come before a general one."""
GENERIC = KnownLayout(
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
"""The layout of any other file. Its names are preferred where a file has several known ones."""

OURS = KnownLayout("Our own export")
"""The layout of our own export. It has no totals, and every text in it is a real sentence."""

TEXT_NAMES = list(
    dict.fromkeys(name for each in (GENERIC, *KNOWN_LAYOUTS) for name in each.texts.split())
)
COUNT_NAMES = list(
    dict.fromkeys(name for each in (GENERIC, *KNOWN_LAYOUTS) for name in each.counts.split())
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
"""Matches a column that shows a table to be a catalogue of products."""
PRODUCT_NUMBER = re.compile(
    r".*(?:weight|gewicht|poids|peso|grams|height|width|length|depth|size|price|preis|prix|precio"
    r"|cost|stock|inventory|quantity|qty|rating|sku|barcode).*|volumen?|mass|kg|lbs?|ean|upc|gtin"
    r"|isbn|(?:product|item|variant|category)(?:id|no|number)"
)
"""Matches a column of numbers that, outside a table of searches, may describe a product."""
TIME_COLUMN = re.compile(r".*(?:date|(?<!all)time|timestamp|edat|edon)|hour|epoch")
"""Matches a column whose numbers may be times, such as "searched at"."""

# What reports write in the place of a search. Visitors may search for the last two kinds too.
PLACEHOLDERS = {"(other)", "(others)", "(not set)", "(not provided)", "(other queries)"}
TOTALS = {"total", "totals", "grand total", "overall total", "sum", "summe", "gesamt", "all"}
TOTALS |= {"total:", "gesamtsumme", "insgesamt", "gesamtergebnis", "合計"}
REMAINDERS = {"others", "other", "all others", "all other", "andere", "sonstige", "autres"}
LABELS = PLACEHOLDERS | TOTALS | REMAINDERS


def by_names(names: Collection[str]) -> KnownLayout:
    """Return the first known layout that a table with these columns has, or else `GENERIC`."""
    for layout in KNOWN_LAYOUTS:
        needed = filter(None, (layout.texts, layout.counts, layout.markers))
        if all(set(listed.split()) & set(names) for listed in needed):
            return layout
    return GENERIC


def by_shape(row: str) -> KnownLayout:
    """Return the first known layout whose shape fits this row of data, or else `GENERIC`."""
    shaped = (each for each in KNOWN_LAYOUTS if each.shape and re.fullmatch(each.shape.row, row))
    return next(shaped, GENERIC)
