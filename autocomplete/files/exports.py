"""What is known of the files that other programs export. Names are as `normalize` gives them."""

import re
from collections.abc import Collection
from typing import NamedTuple


class Export(NamedTuple):
    name: str
    texts: str
    counts: str
    """The names of the column of searches and of their counts, in any language; best first."""
    marks: str = ""
    """If given, it also has one of these columns."""
    summaries: re.Pattern[str] | None = None
    """Texts that are never searches."""
    ends_in_remainder: bool = False
    count_is_optional: bool = False


EXPORTS = [
    Export(
        "Google Ads",
        texts="searchterm keyword suchbegriff termederecherche términodebúsqueda "
        "terminediricerca termodepesquisa zoekterm 検索語句",
        counts="impr impressions impressionen impresiones vertoningen 表示回数 clicks",
        marks="impr matchtype addedexcluded campaign adgroup kampagne campagne "
        "campaña キャンペーン",
        summaries=re.compile(r"(?:Tota(?:le?|al)|Gesamt|合計) ?[:：-] ?\S.*"),
    ),
    Export(
        "Keyword Planner",
        texts="keyword motclé palabraclave parolachiave palavrachave zoekwoord キーワード",
        counts="avgmonthlysearches durchschnsuchanfragenpromonat durchschnittlsuchanfragenpromonat "
        "nombremoyenderecherchesmensuelles promediodebúsquedasmensuales 月間平均検索ボリューム",
        count_is_optional=True,
    ),
    Export(
        "Semrush or Ahrefs",
        texts="keyword motclé palabraclave",
        counts="searchvolume volume suchvolumen volumederecherche volumen",
        count_is_optional=True,
    ),
    Export(
        "Search Console",
        texts="topqueries häufigstesuchanfragen requêteslesplusfréquentes consultasprincipales "
        "上位のクエリ keys",
        counts="impressions impressionen impresiones 表示回数",
    ),
    Export("Algolia", texts="search", counts="count", summaries=re.compile("<empty search>")),
    Export(
        "Matomo",
        texts="label bezeichnung libellé etiqueta",
        counts="searches nbvisits visits suchen besuche recherches visites búsquedas visitas",
        ends_in_remainder=True,
    ),
]
OTHER = Export(
    "",
    texts="""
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
    summaries=re.compile("<empty search>"),
)
"""For all files. It comes before the others where a file has several of these columns."""

TEXT_NAMES = list(dict.fromkeys(name for each in (OTHER, *EXPORTS) for name in each.texts.split()))
COUNT_NAMES = list(
    dict.fromkeys(name for each in (OTHER, *EXPORTS) for name in each.counts.split())
)
DATE_NAMES = "date timestamp time datetime createdat day month week ts datum".split()


def recognise(names: Collection[str]) -> Export:
    for export in EXPORTS:
        needed = (export.texts, export.counts, export.marks)
        if all(not listed or set(listed.split()) & set(names) for listed in needed):
            return export
    return OTHER


class Shape(NamedTuple):
    """An export in a language whose names are not listed, known by its first row of data."""

    row: re.Pattern[str]
    """Of the cells, with tabs between them."""
    text: int
    counts: int
    """The places of those two columns."""
    count_is_optional: bool = False


SHAPES = [
    # Search Console: query, clicks, impressions, rate, position.
    Shape(re.compile(r"(?!https?://)[^\t]+\t[\d ,.]+\t[\d ,.]+\t[\d,.]+\s?%\t[\d,.]+"), 0, 2),
    # Keyword Planner: keyword, currency, searches and more.
    Shape(re.compile(r"[^\t]+\t[A-Z]{3}\t[\d ,.]*(?:\t[^\t]*){3,}"), 0, 2, count_is_optional=True),
]
