"""Telling from a row's cells whether its product is for sale.

A wrong guess would publish a draft or drop a product, so a value that is not known here is refused.
"""

import re
from collections.abc import Iterable

from autocomplete.features.files.feeds.records import BadLineError, Record
from autocomplete.features.files.values import shown

_SAYS_LISTED = re.compile(
    r"(?:is|product|post|item|catalog)?(?:status|published|visible|visibility|active|enabled|online"
    r"|listed|forsale|live)|visibilityincatalog|publishedononlinestore"
    r"|veröffentlicht|sichtbar(?:keit(?:imkatalog)?)?|aktiv|statut|publié|actif|visibilité|estado"
    r"|publicado|activo|ativo|visibilidad|stato|pubblicato|attivo|gepubliceerd|actief|zichtbaar"
)
_SAYS_UNLISTED = re.compile(
    r"(?:is)?(?:draft|archived|deleted|discontinued|disabled|inactive|unpublished|private)|ishidden"
)
_YES = "1 true t yes y x on wahr ja vrai oui verdadero sí si vero verdadeiro sim waar"
_NO = "0 false f no n off falsch nein faux non falso não onwaar nee"
_BOOLEANS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_LISTED = """
    active publish published visible search enabled online live public available approved listed
    instock outofstock soldout backorder preorder aktiv actif activo ativo attivo actief
"""
_UNLISTED = """
    -1 draft archived unlisted unpublished private pending future scheduled proposed rejected trash
    deleted hidden catalog staging disabled inactive offline discontinued inaktiv entwurf brouillon
"""
_STATES = _BOOLEANS | dict.fromkeys(_LISTED.split(), True) | dict.fromkeys(_UNLISTED.split(), False)


def columns_among(names: Iterable[str]) -> list[str]:
    """Return those of the normalised names of columns that may say whether a product is listed."""
    return [n for n in names if _SAYS_LISTED.fullmatch(n) or _SAYS_UNLISTED.fullmatch(n)]


def is_listed(record: Record, columns: Iterable[str]) -> bool:
    """Return False if one of these columns takes the product off sale. An empty cell does not."""
    return all(
        not is_true(record, name)
        if _SAYS_UNLISTED.fullmatch(name)
        else _read(record, name, _STATES)
        for name in columns
        if record.text(name)
    )


def is_true(record: Record, column: str) -> bool:
    """Return what a column of yes and no says, in which an empty cell is a no."""
    return bool(record.text(column)) and _read(record, column, _BOOLEANS)


def _read(record: Record, column: str, known: dict[str, bool]) -> bool:
    value = record.text(column)
    if (said := known.get(re.sub(r"[ _]|(?<=\w)-(?=\w)|\.0$", "", value.casefold()))) is None:
        raise unreadable(record.line, column, value)
    return said


def unreadable(line: int, column: str, value: str) -> BadLineError:
    return BadLineError(
        line,
        f"the column {shown(column)} may say that this product is not for sale, but its value "
        f'{shown(value)} is unknown. Write "true" or "false" there, or rename the column',
    )
