"""Add what the guard needs, keep public collections public, and erase the audit trail's leftovers.

Searches that were learned before count as the owner's own, so all that was suggested stays so. Only
those that wait below a threshold become visitors' searches, so that the guard would hold them too.
"""

import json
import logging
import re
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0015"
down_revision = "0014"


def _table(name: str, columns: str) -> sa.TableClause:
    return sa.table(f"autocomplete_{name}", *map(sa.column, ["collection", *columns.split()]))


COLLECTIONS = _table("collections", "settings replaced")
SENTENCES = _table(
    "sentences", "key text seeded learned visitors pinned details from_visitors sensitive"
)
AUDIT = _table("audit", "at id action key detail visitors learned")
PAGE = 10_000
# Every sensitive text has one of these, and few other texts do. The code judges each one exactly.
MAY_BE_SENSITIVE = re.compile(
    r"[@:=%&\u2024\ufe52-\ufe6b\uff01-\uff20]|\.\w|(?i:\bdot\b)|---|\d(?:\D{0,4}\d){6}|[\w+/~-]{14}"
)
PLAINLY_SENSITIVE = re.compile(r"\S@\S+\.\w|://|\d(?:[ ./()-]{0,2}\d){8}")
LISTING_ACTIONS = ["block", "unblock", "allow", "disallow", "set_synonyms", "apply_rules"]


def upgrade(op: Operations) -> None:
    op.add_column("autocomplete_sentences", sa.Column("sensitive", sa.Boolean()))
    for name in ("from_visitors", "from_logs"):
        column = sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
        op.add_column("autocomplete_sentences", column)
    op.add_column("autocomplete_audit", sa.Column("learned", sa.Boolean()))
    op.add_column("autocomplete_blocks", sa.Column("erased", sa.Boolean()))
    public = []
    for row in op.get_bind().execute(sa.select(COLLECTIONS)).all():
        name, settings = row.collection, json.loads(row.settings)
        if name != "default" and not settings.get("private"):
            public.append(name)
            _update(op, name, settings=settings | {"private": False})
        _unset_min_visitors_at_a_rollback(op, name, json.loads(row.replaced))
        if settings.get("kind") != "items":
            _credit_waiting_searches_to_visitors(op, name, settings)
            _erase_quotations(op, name)
            _mark_sensitive_texts(op, name)
    op.execute(
        "CREATE INDEX autocomplete_sentences_sensitive ON autocomplete_sentences"
        " (collection, key, sensitive) WHERE sensitive IS NOT NULL"
    )
    if public:
        logging.getLogger("autocomplete.migrations").warning(
            'These collections stay public, with private=false: %s. To close one, run "autocomplete'
            ' collections set NAME private=true".',
            ", ".join(sorted(public)),
        )


def _update(op: Operations, name: str, **values: dict[str, Any]) -> None:
    stored = {column: json.dumps(value, separators=(",", ":")) for column, value in values.items()}
    op.execute(COLLECTIONS.update().where(COLLECTIONS.c.collection == name).values(stored))


def _unset_min_visitors_at_a_rollback(op: Operations, name: str, replaced: dict[str, Any]) -> None:
    """A rollback would restore the old default of 1, which now replaces the guard's rule."""
    if 1 in (earlier := replaced.get("min_visitors", [])):
        values = [None if each == 1 else each for each in earlier]
        _update(op, name, replaced=replaced | {"min_visitors": values})


def _credit_waiting_searches_to_visitors(
    op: Operations, name: str, settings: dict[str, Any]
) -> None:
    """Mark the counts that are below a threshold, of whole sentences and under their tags."""
    count, visitors = settings.get("min_count", 1), settings.get("min_visitors", 1)
    if count == visitors == 1:
        return
    row, needed = SENTENCES.c, visitors if visitors > 1 else 0
    learned = (row.collection == name) & (row.learned > 0)
    is_waiting = (row.learned < count) | (row.visitors < needed)
    op.execute(SENTENCES.update().where(learned, is_waiting).values(from_visitors=row.learned))
    tagged = sa.select(row.key, row.details).where(learned, row.details.contains('"tags":'))
    changed = []
    for key, stored in op.get_bind().execute(tagged).all():
        details = json.loads(stored)
        for tally in details.get("tags", {}).values():
            searches = tally.get("learned", 0)
            if searches and (searches < count or tally.get("visitors", 0) < needed):
                tally["from_visitors"] = searches
        if details != json.loads(stored):
            written = json.dumps(details, separators=(",", ":"), ensure_ascii=False)
            changed.append({"sentence": key, "written": written})
    if changed:
        one = SENTENCES.update().where(row.collection == name, row.key == sa.bindparam("sentence"))
        op.get_bind().execute(one.values(details=sa.bindparam("written")), changed)


def _mark_sensitive_texts(op: Operations, name: str) -> None:
    row, bind, after = SENTENCES.c, op.get_bind(), ""
    texts = sa.select(row.key, sa.func.coalesce(row.text, row.key)).where(row.collection == name)
    while page := bind.execute(texts.where(row.key > after).order_by(row.key).limit(PAGE)).all():
        if keys := [key for key, text in page if MAY_BE_SENSITIVE.search(text)]:
            marked = SENTENCES.update().where(row.collection == name, row.key.in_(keys))
            bind.execute(marked.values(sensitive=True))
        after = page[-1][0]


def _erase_quotations(op: Operations, name: str) -> None:
    """Erase the entries about sentences that are gone, unless an admin had made the sentence.

    The trail does not say whether a sentence was learned, so one that was imported goes too.
    """
    entry, row, bind = AUDIT.c, SENTENCES.c, op.get_bind()
    quoting = (entry.collection == name) & entry.key.is_not(None)
    entries = bind.execute(sa.select(entry.key, entry.detail).where(quoting)).all()
    made = {key for key, detail in entries if json.loads(detail).get("before") is None}
    about_one = AUDIT.update().where(quoting, entry.key == sa.bindparam("sentence"))
    gone = set()
    for key in {key for key, _ in entries}:
        counts = sa.select(row.seeded, row.learned, row.pinned)
        stored = bind.execute(counts.where(row.collection == name, row.key == key)).first()
        if stored and stored.learned:
            bind.execute(about_one.values(learned=True), {"sentence": key})
        elif not (stored and any(stored)) and (key not in made or PLAINLY_SENSITIVE.search(key)):
            gone.add(key.casefold())
            erased = about_one.values(detail='{"erased":true}', key=None, visitors=None)
            bind.execute(erased, {"sentence": key})
    lists = (entry.collection == name) & entry.action.in_(LISTING_ACTIONS)
    for at, id_, detail in bind.execute(
        sa.select(entry.at, entry.id, entry.detail).where(lists)
    ).all():
        if (erased_detail := _without(gone, json.loads(detail))) != json.loads(detail):
            one = AUDIT.update().where(lists, entry.at == at, entry.id == id_)
            bind.execute(one.values(detail=json.dumps(erased_detail, ensure_ascii=False)))


def _without(gone: set[str], value: Any) -> Any:
    """Return the detail of an entry about blocks or words, without these or sensitive texts."""
    if isinstance(value, dict):
        is_setting = value.get("rule") == "setting"
        return {k: v if is_setting or k == "rule" else _without(gone, v) for k, v in value.items()}
    if isinstance(value, list):
        return [_without(gone, each) for each in value]
    is_erased = isinstance(value, str) and (
        value.casefold() in gone or PLAINLY_SENSITIVE.search(value)
    )
    return "(erased)" if is_erased else value


def downgrade(op: Operations) -> None:
    for row in op.get_bind().execute(sa.select(COLLECTIONS)).all():
        kept = {name: value for name, value in json.loads(row.settings).items() if name != "guard"}
        if kept.get("private") is False:
            del kept["private"]
        _update(op, row.collection, settings=kept)
    op.drop_column("autocomplete_blocks", "erased")
    op.drop_column("autocomplete_audit", "learned")
    op.drop_column("autocomplete_sentences", "from_logs")
    op.drop_column("autocomplete_sentences", "from_visitors")
    op.drop_index("autocomplete_sentences_sensitive")
    op.drop_column("autocomplete_sentences", "sensitive")
