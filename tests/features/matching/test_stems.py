"""Every language for which the manual promises stems has them."""

import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT, texts

# A stored word, and another form of it that is not its beginning. They are model-labelled.
FORMS = {
    "ar": ("كتاب", "الكتاب"),
    "ca": ("cadira", "cadires"),
    "cs": ("kniha", "knihami"),
    "da": ("stole", "stolene"),
    "de": ("Stuhl", "Stühlen"),
    "el": ("καρέκλα", "καρέκλες"),
    "en": ("run", "running"),
    "eo": ("libro", "librojn"),
    "es": ("silla", "sillas"),
    "et": ("raamat", "raamatud"),
    "eu": ("liburu", "liburuak"),
    "fa": ("کتاب", "کتابها"),
    "fi": ("talo", "talossa"),
    "fr": ("cheval", "chevaux"),
    "ga": ("bád", "mbád"),
    "hi": ("लड़का", "लड़कों"),
    "hu": ("asztal", "asztalok"),
    "hy": ("սեղան", "սեղաններ"),
    "id": ("buku", "bukunya"),
    "it": ("tavolo", "tavoli"),
    "lt": ("knyga", "knygos"),
    "nb": ("stol", "stolene"),
    "ne": ("किताब", "किताबहरू"),
    "nl": ("stoel", "stoelen"),
    "nn": ("stol", "stolane"),
    "no": ("stol", "stolene"),
    "pl": ("lampa", "lampami"),
    "pt": ("cadeira", "cadeiras"),
    "ro": ("scaun", "scaunele"),
    "ru": ("книга", "книгами"),
    "sr": ("knjiga", "knjigama"),
    "st": ("rata", "ratile"),
    "sv": ("stol", "stolarna"),
    "ta": ("கதை", "கதைகள்"),
    "tr": ("kitap", "kitaplar"),
    "uk": ("книга", "книгами"),
    "yi": ("קינד", "קינדער"),
}


@pytest.mark.parametrize("code", FORMS)
def test_one_form_of_a_word_finds_another(memory, code):
    stored, typed = FORMS[code]
    memory.configure(matches="prefix,word")
    memory.commit(stored)
    assert memory.suggest(typed) == []
    memory.configure(languages=code)
    assert texts(memory.suggest(typed)) == [stored]


def test_the_manual_lists_these_languages():
    manual = (ROOT / "docs/concepts/matching.md").read_text()
    [row] = re.findall(r"^\| Stems.*\| (.*) \|$", manual, re.M)
    assert row.split(", ") == list(FORMS)


def test_they_all_have_stems_without_pystemmer_too():
    program = (
        "import sys; sys.modules['Stemmer'] = None\n"
        "from autocomplete.core.settings import LANGUAGE_CODES as CODES\n"
        "from autocomplete.features.matching.languages import languages\n"
        "print(*sorted(code for code in CODES if languages(code).has_stems))"
    )
    printed = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    assert printed.stdout.decode().split() == list(FORMS)
