"""Fills a database at random, or takes its contents back step by step and prints each state.

It runs on releases 1.1 and 1.2 and on today's code. The arguments are "fill" or "take-back", the
database's URL, the same for SQLAlchemy, and the seed of the random numbers.
"""

import random
import sys
from datetime import UTC, datetime
from pathlib import Path

from pydantic_core import to_json
from sqlalchemy import NullPool, create_engine

from autocomplete import Autocomplete, seeding

TEXTS = ["oak", "Oak", "oak desk", "lamp", "rug", "Straße"]
PEOPLE = ["ann", "bob", "cy", "dee"]
TAGS = ["", "home", "office"]
SEEDS = {
    "people.csv": {"visitor_column": "who"},
    "others.csv": {"visitor_column": "who"},
    "plain.csv": {"text_column": "query", "count_column": "none"},
    "counts.csv": {"text_column": "query", "count_column": "none", "learned": True},
}


def fill(history, migrate, draw):
    """Let visitors, seeds and sources all add to the same few sentences."""
    history.configure(min_visitors=2, max_per_visitor=9, insight=True, half_life_days=3650)

    def commit_some():
        for _ in range(12):
            typed, picked = draw.choice([(None, None), ("o", 1), ("xx", None), ("zz", None)])
            history.commit(
                draw.choice(TEXTS),
                visitor=draw.choice([None, *PEOPLE]),
                tags=draw.choice(TAGS),
                results=draw.choice([None, None, 0, 5]),
                typed=typed,
                picked=picked,
            )

    for name, options in SEEDS.items():
        commit_some()
        rows = (",".join(map(draw.choice, (TEXTS, PEOPLE, TAGS))) for _ in range(8))
        dated = (f"{row},{datetime.now(UTC):%Y-%m-%d}" for row in rows)
        Path(name).write_text("\n".join(["query,who,tags,date", *dated]))
        migrate(seeding.seed, name, **options)
    for number, source in enumerate(["feed", "outlet"], 1):
        rows = [{"text": text, "results": number} for text in ["stool", draw.choice(TEXTS)]]
        history.replace_source(source, rows)
    commit_some()


def take_back(history, migrate, draw):
    """Forget each visitor, and remove each seed and source, in a random order."""
    steps = [(history.forget, who, {}) for who in PEOPLE]
    steps += [(history.remove_source, name, {}) for name in ("feed", "outlet")]
    steps += [(lambda n, **o: migrate(seeding.unseed, n, **o), *each) for each in SEEDS.items()]
    draw.shuffle(steps)
    describe(history, "the start")
    for step, name, options in steps:
        step(name, **options)
        describe(history, name)


def describe(history, after):
    fields = "text", "seeded", "learned", "visitors", "tags", "results", "hidden_by"
    stored = sorted(history.sentences().sentences, key=lambda each: each.text.casefold())
    report = history.insight()
    state = {
        "after": after,
        "sentences": [{name: getattr(each, name) for name in fields} for each in stored],
        "insight": [report.searches, report.picked, report.keystrokes_saved, report.unanswered],
        "people": [
            [each.text, each.count, each.tags, each.spellings, each.unanswered]
            for who in PEOPLE
            for data in history.visitor_data(who)
            for each in data.sentences
        ],
    }
    print(to_json(state).decode())


if __name__ == "__main__":
    action, url, host_url, seed = sys.argv[1:]

    def in_a_migration(function, *arguments, **options):
        with create_engine(host_url, poolclass=NullPool).begin() as connection:
            function(connection, *arguments, **options)

    with Autocomplete(url) as opened:
        (fill if action == "fill" else take_back)(opened, in_a_migration, random.Random(seed))
