"""Feeding what a command prints back to the command that reads it, and synonyms in JSON."""

import json
from pathlib import Path

import pytest

from autocomplete import InvalidInputError
from autocomplete.core.validation import clean_data
from autocomplete.results import Block

OTHER = ("--collection", "other")


def write(name, content):
    Path(name).write_text(content, "utf-8")
    return name


def nested(depth):
    return {"a": json.loads("[" * depth + "]" * depth)}


def deepest_data():
    """Return the most deeply nested data that a sentence may have."""
    for depth in range(1, 900):
        try:
            clean_data(nested(depth + 1))
        except InvalidInputError:
            return nested(depth)
    raise AssertionError("Data has no limit.")


def exported(history, name, collection="default"):
    with open(name, "w", encoding="utf-8", newline="") as out:
        history.export(out, collection)
    return Path(name).read_text("utf-8")


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.xlsx", "data"])
@pytest.mark.parametrize(
    "data",
    [
        {"sizes": ["S", "M"], "offers": [{"text": "x"}]},
        {"url": "/a?q=b", "status": 200},
        deepest_data(),
    ],
    ids=["lists", "like a request", "deep"],
)
@pytest.mark.parametrize("sentences", [["a=b"], ["a=b", "elm"]], ids=["one", "two"])
def test_an_export_comes_back_whole_under_any_name(memory, name, data, sentences):
    for collection in ("before", "after"):
        memory.create_collection(collection)
        memory.configure(collection, half_life_days=30)
    for text in sentences:
        memory.commit(text, "before", tags=["de"])
        memory.commit(text.upper(), "before")
        memory.set_data(text, data, "before")
    before = exported(memory, name, "before")
    assert {"data", "tag_counts", "spellings", "heat"} <= json.loads(before.split("\n")[0]).keys()
    memory.import_file(name, "after")
    assert exported(memory, "again", "after") == before


@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_of_one_sentence_comes_through_a_pipe_even_if_reformatted(cli, indent):
    cli("set-count", "oak", 3, "--tags", "de")
    cli("set-data", "oak", '{"sizes": ["S"]}')
    before = cli("export")
    cli("delete", "oak")
    cli("import", "-", stdin=json.dumps(json.loads(before), indent=2) if indent else before)
    assert cli("export") == before


def test_one_object_of_another_program_keeps_its_tags_and_data(memory):
    memory.import_file(write("a.json", '{"text": "oak", "tags": ["de"], "data": {"s": [1]}}'))
    sentence = memory.explain("oak").sentence
    assert (sentence.tags, sentence.data) == ({"de": 1}, {"s": [1]})


def test_a_date_in_a_file_that_starts_like_our_export_dates_the_search(memory):
    path = write("a.jsonl", '{"text":"oak","count":3,"created_at":"2026-03-03T10:00:00Z"}\n')
    memory.import_file(path, learned=True)
    assert memory.explain("oak").sentence.used_at.isoformat() == "2026-03-03T10:00:00+00:00"


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_blocks_come_back_with_their_exactness(cli, form):
    cli("collections", "create", "other")
    cli("block", "keyword", "rude, 1", "both")
    cli("block", "--exact", "both", "1984", "Total", "exact")
    listed = cli("blocks", *form)
    assert cli("block", "--from", "-", *OTHER, stdin=listed) == "Added 7 blocks.\n"
    assert cli("blocks", *form, *OTHER) == listed
    assert cli("unblock", "--from", "-", stdin=listed) == "Removed 7 blocks.\n"
    assert cli("block", "--from", "-", stdin=cli("blocks", *form)) == "Added 0 blocks.\n"


@pytest.mark.parametrize(
    "content",
    [
        "text,exact\nfrak,false\nsmeg,TRUE\n",
        "text\texact\nfrak\t\nsmeg\t1\n",
        '[{"text": "frak", "exact": false}, {"text": "smeg", "exact": true}]',
    ],
)
def test_a_column_marks_the_exact_blocks(cli, content):
    cli("block", "--from", "-", stdin=content)
    assert cli("blocks") == "frak\nsmeg\texact\n"


def test_unclear_exact_blocks_are_refused(cli):
    assert "true or false" in cli("block", "--from", "-", stdin="text,exact\na,b\n", fails=True)
    assert "blocks --json" in cli("block", "--from", "-", stdin="a\\tb\texact\n", fails=True)


def test_a_sentence_that_both_kinds_of_block_hide_counts_once(memory):
    memory.commit_many(["rude oak", "elm", "elm desk"])
    done = memory.block(["rude", Block("rude oak", True), Block("elm", True)])
    assert (done, done.hides, done.examples) == (3, 2, ["elm", "rude oak"])
    assert memory.unblock(memory.blocks()) == 3


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_allowed_words_and_synonyms_come_back(cli, form):
    cli("collections", "create", "other")
    cli("allow", "keyword", "moby dick", "sussex")
    cli("set-synonyms", "sofa, couch", r"a\,b => c, d")
    for listing, command in (("allowed", "allow"), ("synonyms", "set-synonyms")):
        cli(command, "--from", "-", *OTHER, stdin=cli(listing, *form))
        assert cli(listing, *OTHER) == cli(listing)


ALGOLIA = [
    {"objectID": "1", "type": "synonym", "synonyms": ["sofa", "couch"]},
    {"objectID": "2", "type": "oneWaySynonym", "input": "shoe", "synonyms": ["boot", "clog"]},
    {"objectID": "3", "type": "altcorrection1", "word": "rug", "corrections": ["mat"]},
]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ALGOLIA, indent=2),
        json.dumps({"hits": ALGOLIA, "nbHits": 3}),
        "\n".join(map(json.dumps, ALGOLIA)),
    ],
    ids=["list", "answer", "lines"],
)
def test_algolias_synonyms_keep_their_direction(memory, content):
    memory.set_synonyms(write("synonyms", content))
    assert memory.synonyms() == [
        ["sofa", "couch"],
        ["shoe", "=>", "boot", "clog"],
        ["rug", "=>", "mat"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"type": "placeholder", "placeholder": "<a>"}]', 'entry 1: The type "placeholder"'),
        ('[["a", "b"], {"type": "synonym", "synonyms": "a, b"}]', "entry 2: .* list of texts"),
        ('[{"type": "onewaysynonym", "synonyms": ["a"]}]', '"input"'),
        ('[["a", 1]]', "entry 1"),
        ('{"sofa": ["couch"], "rug": ["mat"]}', "entry 1: Give a list"),
        ('[\n["a", "b"],\n["c", ', "line 3: this is not valid JSON"),
        ("objectID,type,synonyms\n1,synonym,sofa\n", "as JSON"),
        ("[]", "no synonyms"),
    ],
)
def test_other_json_leaves_the_synonyms_as_they_are(memory, content, message):
    memory.set_synonyms([["sofa", "couch"]])
    with pytest.raises(InvalidInputError, match=message):
        memory.set_synonyms(write("synonyms", content))
    assert memory.synonyms() == [["sofa", "couch"]]
