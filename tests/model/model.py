"""What a collection's counts must be, worked out without the service's code.

The service keeps sums and updates them. This model keeps a plain list of who added what, removes
items from that list, and adds the rest up whenever it is asked.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

DAY = 86_400
PERSONAL = "kim@example.org"
MOVED = "export.jsonl"
DEFAULTS = {
    "min_count": 1,
    "min_visitors": None,
    "guard": True,
    "private": None,
    "max_per_visitor": None,
    "user_history": 0,
    "ignore_personal_data": False,
    "half_life_days": None,
    "visitor_days": 30,
}


@dataclass
class Item:
    """What one commit or row still holds of a sentence."""

    count: int
    is_seeded: bool
    tags: dict[str, int] = field(default_factory=dict)
    at: float = 0
    origin: str | None = None
    visitor: str | None = None
    is_on_record: bool = True
    is_picked: bool = False
    by: str = "owner"
    """Who made the searches: the "owner", a "visitor", or somebody in a "log"."""


@dataclass
class Report:
    """One report of how many results a search returned."""

    results: int | None
    origin: str | None = None
    visitor: str | None = None
    """Who made the report. It becomes None once that visitor's record is gone."""


@dataclass
class Sentence:
    """All the contributions to one sentence, and what an admin has done to it."""

    items: list[Item] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    data: dict | None = None
    data_of_seeds: dict[str, dict | None] = field(default_factory=dict)
    """The data that each seed or import would take back, or None, with the oldest first."""
    pin_start: float | None = None
    """When the pin starts. It is 0 for a pin without a start, and None without a pin."""
    approved: set[str | None] = field(default_factory=set)
    """The approved tags. None stands for the sentence as a whole."""
    last_visits: dict[str, float] = field(default_factory=dict)
    all_visitors: set[str] = field(default_factory=set)
    has_lost_records: bool = False
    """Whether a visitor's record is gone, after which the service only estimates the visitors."""
    has_copied_tags: bool = False
    """Whether an admin has given it a tag, whose counts are nobody's in particular."""

    def count(self, tag=None, *, seeded=None):
        items = [item for item in self.items if seeded in (None, item.is_seeded)]
        return sum(item.tags.get(tag, 0) if tag else item.count for item in items)

    def searches_by(self, who, tag=None):
        return Sentence([item for item in self.items if item.by == who]).count(tag, seeded=False)

    def visitors(self, tag=None):
        return len({i.visitor for i in self.items if i.visitor and (not tag or tag in i.tags)})

    @property
    def tags(self):
        return dict(sum((Counter(item.tags) for item in self.items), Counter()))

    @property
    def results(self):
        return self.reports[-1].results if self.reports else None

    def lose_record(self, visitor):
        """Drop the visitor's record. Their counts stay, but can no longer be forgotten."""
        del self.last_visits[visitor]
        self.has_lost_records = True
        for item in self.items:
            item.is_on_record &= item.visitor != visitor
        for report in self.reports:
            report.visitor = None if report.visitor == visitor else report.visitor


@dataclass
class Share:
    """What a source's rows say about one sentence."""

    spellings: Counter = field(default_factory=Counter)
    tags: Counter = field(default_factory=Counter)
    data: dict | None = None
    results: int | None = None


class Model:
    """A `folded` collection of ASCII texts. Sentences are known by their text in lower case."""

    def __init__(self, now):
        self.now = now
        self.settings = dict(DEFAULTS)
        self.sentences = defaultdict(Sentence)
        self.sources = defaultdict(dict)
        self.blocks = set()
        self.imports = {}
        """When each import that can be undone was made, by its origin."""
        self.is_decay_exact = True

    def configure(self, settings):
        if settings.get("half_life_days", ...) not in (..., self.settings["half_life_days"]):
            self.is_decay_exact = False
        self.settings |= settings

    @property
    def is_guarded(self):
        return self.settings["guard"] and not self.settings["private"]

    def add(self, row, *, learned, origin=None, nameless="owner"):
        """Count a commit, or a row of an import or a seed. Return the sentence's new count.

        `nameless` says whose it is if it names nobody. A row with `is_local` is the owner's anyway.
        """
        key, count, settings = row["text"].lower(), row["count"], self.settings
        if learned and key == PERSONAL and settings["ignore_personal_data"]:
            return 0
        sentence, cap = self.sentences[key], settings["max_per_visitor"]
        visitor, needed = row.get("user") or row.get("visitor"), settings["min_visitors"]
        by = "visitor" if visitor and not row.get("is_local") else nameless
        is_tracked = cap or (needed > 1 if needed else self.is_guarded and by == "visitor")
        if not (is_tracked or (row.get("user") and settings["user_history"])):
            visitor = None
        if visitor and cap:
            held = sum(i.count for i in sentence.items if i.visitor == visitor and i.is_on_record)
            count = max(min(count, cap - held), 0)
        if count:
            tags, at = dict.fromkeys(row["tags"], count), row.get("at", self.now)
            picked = bool(row.get("picked"))
            item = Item(count, not learned, tags, at, origin, visitor, is_picked=picked, by=by)
            sentence.items.append(item)
        if row["results"] is not None:
            sentence.reports.append(Report(row["results"], origin, visitor))
        if visitor and (count or row["results"] is not None):
            sentence.last_visits[visitor] = self.now
            sentence.all_visitors.add(visitor)
        sentence.data = row.get("data") or sentence.data
        if origin in self.imports:  # Its data stays when it is undone.
            sentence.data_of_seeds[origin] = None
        elif origin:
            sentence.data_of_seeds[origin] = row.get("data") or sentence.data_of_seeds.get(origin)
        return sentence.count()

    def unseed(self, origin):
        """Remove the counts, reports and data that one seed or import contributed."""
        self.imports.pop(origin, None)
        for key, sentence in list(self.sentences.items()):
            sentence.items = [item for item in sentence.items if item.origin != origin]
            sentence.reports = [each for each in sentence.reports if each.origin != origin]
            self._withdraw_data(key, sentence.data_of_seeds.pop(origin, None))
            self._tidy(key)

    def replace_source(self, name, rows):
        """Replace a source, and count the sentences added, changed, removed and unchanged."""
        old, new = self.sources[name], defaultdict(Share)
        for row in (row for row in rows if row["count"]):
            share = new[row["text"].lower()]
            share.spellings[row["text"]] += row["count"]
            share.tags.update(dict.fromkeys(row["tags"], row["count"]))
            share.data = row["data"] or share.data
            share.results = share.results if row["results"] is None else row["results"]
        self.sources[name] = new = dict(new)
        same = {key for key in old if old[key] == new.get(key)}
        outcome = len(new.keys() - old), len(new.keys() & old) - len(same), len(old.keys() - new)
        for key in (old.keys() | new.keys()) - same:
            self._exchange(key, name, old.get(key, Share()), new.get(key, Share()))
        return (*outcome, len(same))

    def _exchange(self, key, name, old, new):
        """Replace a source's old share of one sentence with its new share."""
        sentence = self.sentences[key]
        sentence.items = [item for item in sentence.items if item.origin != name]
        sentence.items.append(Item(new.spellings.total(), True, dict(new.tags), origin=name))
        if new.results != old.results:
            sentence.reports = [each for each in sentence.reports if each.origin != name]
            sentence.reports += [] if new.results is None else [Report(new.results, name)]
        if not new.data:
            self._withdraw_data(key, old.data)
        elif new.data != old.data:
            sentence.data = new.data
        self._tidy(key)

    def _withdraw_data(self, key, data):
        """If the sentence shows this data, fall back to that of another source or seed."""
        sentence = self.sentences[key]
        if data and data == sentence.data:
            others = [own[key].data for _, own in sorted(self.sources.items()) if key in own]
            sentence.data = next(filter(None, [*others, *sentence.data_of_seeds.values()]), None)

    def forget(self, visitor):
        """Remove all that the visitor's records still hold."""
        for key, sentence in list(self.sentences.items()):
            sentence.items = [
                item for item in sentence.items if item.visitor != visitor or not item.is_on_record
            ]
            sentence.reports = [each for each in sentence.reports if each.visitor != visitor]
            sentence.last_visits.pop(visitor, None)
            self._tidy(key)

    def drop_tag(self, tag):
        """Remove the tag from every sentence, and from the sources' shares."""
        for key in list(self.sentences):
            self.edit_tags(key, [], [tag])

    def edit_tags(self, key, added, removed):
        """Change a sentence's tags. A new one starts with the sentence's counts, as nobody's."""
        sentence = self.sentences[key]
        shares = [own[key] for own in self.sources.values() if key in own]
        for tag in set(removed) & sentence.tags.keys():
            for each in [*sentence.items, *shares]:
                each.tags.pop(tag, None)
        for tag in set(added) - sentence.tags.keys():
            for is_seeded in (True, False):
                sentence.items.append(Item(0, is_seeded, {tag: sentence.count(seeded=is_seeded)}))
            sentence.approved |= {tag} if None in sentence.approved else set()
            sentence.has_lost_records, self.is_decay_exact = True, False
            sentence.has_copied_tags = True
        self._tidy(key)

    def set_count(self, key, count, tags, visitors_of):
        """Replace the sentence's counts with a seeded one, or return False if that is refused.

        The sources, and then the other origins, keep their part of the new count as far as it goes.
        The searches under the tags that wait stay, as nobody's.
        """
        sentence = self.sentences[key]
        own = sentence.tags if tags is None and count else {}
        waiting = {tag: n for tag, n in own.items() if self.unmet(key, tag, visitors_of)}
        if waiting and count == 1:
            return False
        learned = min(max(waiting.values()), count - 1) if waiting else 0
        count -= learned
        left = Counter(dict.fromkeys(tags or (), count))
        for tag in own.keys() - waiting:
            left[tag] = max(count * own[tag] // sentence.count(), 1)
        by_whom = Counter()
        for who in ("visitor", "log", "owner"):
            by_whom[who] = min(sentence.searches_by(who), learned - by_whom.total())
        before, sentence.items = [item for item in sentence.items if item.is_seeded], []
        for origin in [*sorted(self.sources), *sentence.data_of_seeds]:
            held = Sentence([item for item in before if item.origin == origin])
            kept = min(held.count(), count)
            own = +Counter({tag: min(n, left[tag], kept) for tag, n in held.tags.items()})
            sentence.items.append(Item(kept, True, dict(own), origin=origin))
            count, left = count - kept, left - own
        sentence.items.append(Item(count, True, dict(+left)))
        for visitor in list(sentence.last_visits):
            sentence.lose_record(visitor)
        sentence.has_lost_records = bool(waiting)
        if waiting:
            sentence.items += [Item(n, False, by=who) for who, n in by_whom.items()]
            sentence.items.append(Item(0, False, {t: min(n, learned) for t, n in waiting.items()}))
            sentence.has_copied_tags, self.is_decay_exact = True, False
        sentence.approved &= {None}
        self._tidy(key)
        return True

    def delete(self, key):
        self.sentences.pop(key, None)
        for own in self.sources.values():
            own.pop(key, None)

    def pin(self, key, start):
        self.sentences[key].pin_start = start
        self._tidy(key)

    def clear(self):
        """Remove all but the pins, each of which stays with its data."""
        self.sources.clear()
        self.imports.clear()
        for key, old in list(self.sentences.items()):
            self.sentences[key] = Sentence(data=old.data, pin_start=old.pin_start)
            self._tidy(key)

    def pass_time(self, seconds):
        """Advance the clock, and expire the visitors' and imports' records that are too old."""
        self.now += seconds
        for origin in [each for each, at in self.imports.items() if at < self.now - 30 * DAY]:
            del self.imports[origin]
            for sentence in self.sentences.values():
                sentence.data_of_seeds.pop(origin, None)
                for item in sentence.items:
                    item.origin = None if item.origin == origin else item.origin
        for sentence in self.sentences.values():
            for visitor, at in list(sentence.last_visits.items()):
                if at < self.now - self.settings["visitor_days"] * DAY:
                    sentence.lose_record(visitor)

    def move_by_export(self):
        """Model an export and its import, which keep the sentences but not who added what."""
        self.sources.clear()
        self.imports = {MOVED: self.now}
        for sentence in self.sentences.values():
            for visitor in list(sentence.last_visits):
                sentence.lose_record(visitor)
            for each in [*sentence.items, *sentence.reports]:
                each.origin = MOVED
            sentence.data_of_seeds = {MOVED: None}

    def _tidy(self, key):
        """Delete the sentence if nothing is left of it, and keep its tags within its count."""
        sentence = self.sentences[key]
        if not sentence.count() and sentence.pin_start is None:
            self.delete(key)
        # An admin may have given a tag more than is left of the whole count.
        for item in (item for item in sentence.items if not item.origin and not item.visitor):
            for tag, count in item.tags.items():
                part = {"seeded": item.is_seeded}
                excess = sentence.count(tag, **part) - sentence.count(**part)
                item.tags[tag] = count - min(max(excess, 0), count)
        sentence.approved &= {None, *sentence.tags}

    def unmet(self, key, tag, visitors_of):
        """Return the threshold that the sentence is below, overall or under the tag, if any."""
        sentence = self.sentences[key]
        learned = sentence.count(tag, seeded=False)
        if sentence.count(tag, seeded=True) or (learned and tag in sentence.approved):
            return None
        if learned < self.settings["min_count"]:
            return "min_count"
        visitors = visitors_of(key, tag) if sentence.has_lost_records else sentence.visitors(tag)
        if needed := self.settings["min_visitors"]:
            return "min_visitors" if max(visitors, 1) < needed else None
        others = [sentence.searches_by(who, tag) for who in ("visitor", "log")]
        if tag and sentence.has_copied_tags:
            others = [visitors_of(key, tag, part) for part in ("from_visitors", "from_logs")]
        is_waiting = learned == sum(others) and visitors + others[1] < 3
        return "guard" if self.is_guarded and is_waiting else None

    def is_pinned(self, key):
        start = self.sentences[key].pin_start
        return start is not None and start <= self.now

    def hidden_by(self, key, visitors_of):
        """Return the reason that the sentence is not suggested, or None if it is."""
        if any(text == key if exact else text in key.split() for text, exact in self.blocks):
            return "block"
        if self.sentences[key].results == 0:
            return "no_results"
        if self.is_pinned(key):
            return None
        if key == PERSONAL and self.is_guarded and None not in self.sentences[key].approved:
            return "guard"
        return self.unmet(key, None, visitors_of)

    def decayed(self, key, tag=None):
        """Return the decayed count of the sentence's learned searches."""
        half_life = self.settings["half_life_days"] * DAY
        return sum(
            (item.tags.get(tag, 0) if tag else item.count) * 2 ** ((item.at - self.now) / half_life)
            for item in self.sentences[key].items
            if not item.is_seeded
        )


@dataclass
class Product:
    """What a catalogue says about one item."""

    text: str
    count: int
    keywords: list[str]
    tags: set[str]
    data: dict | None
    is_hidden: bool


class CatalogueModel(Model):
    """A catalogue. An item's own count and its picks are a sentence whose key is the item's id."""

    is_guarded = False

    def __init__(self, now):
        super().__init__(now)
        self.items = {}

    def put_items(self, given):
        """Put the items, and count those that were added, changed and unchanged."""
        outcome = [0, 0, 0]
        for each in given:
            extras = each.get("keywords", []), set(each.get("tags", [])), each.get("data")
            new = Product(each["text"], each.get("count") or 1, *extras, each.get("hidden", False))
            old, self.items[each["id"]] = self.items.get(each["id"]), new
            outcome[0 if old is None else 2 if old == new else 1] += 1
            sentence = self.sentences[each["id"]]
            picks = [item for item in sentence.items if not item.is_seeded]
            sentence.items = [Item(new.count, is_seeded=True), *picks]
        return outcome

    def clear(self):
        self.sentences.clear()
        self.items.clear()

    def pick(self, id_, who):
        return self.add({"text": id_, "count": 1, "tags": [], "results": None} | who, learned=True)

    def delete(self, key):
        super().delete(key)
        self.items.pop(key, None)

    def drop_tag(self, tag):
        for item in self.items.values():
            item.tags.discard(tag)

    def hidden_by(self, key, visitors_of=None):
        item = self.items[key]
        if any(t == item.text if exact else t in item.text.split() for t, exact in self.blocks):
            return "block"
        return "no_results" if item.is_hidden else None

    def suggest(self, typed, tags=(), all_tags=()):
        """Return the id and the count of each item that matches, with the most popular first."""

        def matches(item):
            words = [*item.text.split(), *item.keywords]
            has_tags = item.tags >= set(all_tags) and (not tags or item.tags & set(tags))
            return has_tags and all(any(w.startswith(t) for w in words) for t in typed.split())

        found = [
            (not self.is_pinned(id_), -self.sentences[id_].count(), item.text, id_)
            for id_, item in self.items.items()
            if matches(item) and not self.hidden_by(id_)
        ]
        return [(id_, -count) for _, count, _, id_ in sorted(found)]

    def on_record(self, visitor):
        """Return how many of the visitor's picks of each item can still be forgotten."""
        picks = Counter()
        for id_, sentence in self.sentences.items():
            picks[id_] = sum(
                i.count for i in sentence.items if i.visitor == visitor and i.is_on_record
            )
        return dict(+picks)
