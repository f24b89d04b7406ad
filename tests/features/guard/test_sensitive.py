"""Which texts the guard never suggests, and which `ignore_personal_data` keeps out."""

import random
import string
from importlib import import_module

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autocomplete.features.guard.personal import holds_personal_data
from autocomplete.features.guard.sensitive import is_sensitive

# The keys are put together here, so that no scanner of secrets takes them for real ones.
BODY = "a1B2c3D4e5F6g7H8i9J0"
SENSITIVE = [
    "ann@example.com",
    "order for Ann.B+x@mail.example.co.uk please",
    "ａｎｎ＠example.com",
    "kim%40example.org",
    "kim%2540example.org",
    "kim&#64;example.org",
    "kim AT example.org",
    "kim at example.org",
    "sales AT amazon.com",
    "kim [at] example [dot] org",
    "kim(at)example.org",
    "kim at example dot org",
    "kim @ example.org",
    "kim_at_example.org",
    "kim-at-gmail.com",
    "chris at gmail.com",
    "kim@gmail,com",
    "kim@gmail",
    "+49 30 1234567",
    "phone number 4155552671",
    "who called me 4155552671",
    "teléfono 612 345 678",
    "телефон 89161234567",
    "ssn 078051120",
    "flat 2 07911 123456",
    "hauptstr 12 0171 1234567",
    "0171 1234567 0172 7654321",
    "06 12 34 56 78 75011",
    "415–555–2672",
    "415-5552672",
    "8 (916) 123-45-67",
    "٠٥٠١٢٣٤٥٦٨",
    "%2B49%2030%201234567",
    "0049 30 1234567",
    "call (202) 555-0143",
    "202.555.0143",
    "202 555 2019",
    "2025550143",
    "1-800-555-0199",
    "555-123-4567",
    "555-0143",
    "call 5550143",
    "apartment 12 202-555-0143",
    "202-555-0188x7",
    "202-555-0188ext.12",
    "tel07700900123",
    "020 7946 0958",
    "06 12 34 56 78",
    "030/123456",
    "(030) 1234567",
    "0171 2345678",
    "98765 43210",
    "电话13800000000",
    "携帯09012345678です",
    "123-45-6789",
    "4111 1111 1111 1111",
    "4111-1111-1111-1111",
    "4111 1111 1111 1111 12/29 123",
    "card 4111111111111111 declined",
    "visa4111111111111111",
    "5555 5555 5555 4444",
    "3782 822463 10005",
    "378282246310005",
    "DE89 3704 0044 0532 0130 00",
    "DE89370400440532013000",
    "pay to de89370400440532013000 today",
    "GB82WEST12345698765432",
    "NL91 ABNA 0417 1643 00",
    "FR1420041010050500013M02606",
    "https://spam.example/buy",
    "see ftp://files.example",
    "HTTP://spam.example",
    "https%3A%2F%2Fspam.example",
    "javascript:alert(1)",
    "sk_live_" + BODY,
    "sk-" + BODY,
    "ghp_" + BODY,
    "xoxb-" + "1234567890-" + BODY,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiJhIn0.c2ln",
    "Bearer " + BODY.lower(),
    "password=hunter22",
    "password: hunter22",
    '{"password":"Hunter2!x"}',
    "passwort=Geheim123",
    "hf_" + "xKqPzmWvRtLbNcYdJhGfSaEuIoTrBnMlQw",
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    "d41d8cd98f00b204e9800998ecf8427e",
    "123e4567-e89b-12d3-a456-426614174000",
    "AB1CD-2EF3G-H4IJ5-K6LM7-N8OP9",
    BODY,
]
ORDINARY = [
    "oak desk",
    "amazon.com",
    "www.example.org/jobs",
    "jobs at example.org",
    "lamp at amazon.com",
    "flights at kayak.com",
    "parking at heathrow.com",
    "meet @ 5.pm",
    "logo@2x.png",
    "token=undefined",
    "ssd 256 512 1024",
    "screen 800 600 1024",
    "dinner at 8.30",
    "polka dot dress",
    "meet @ home",
    "@handle",
    "at&t",
    "50%25 off",
    "javascript: the good parts",
    "std::vector",
    "re:zero",
    "star wars: episode 4",
    "reset password",
    "password: forgotten",
    "the secret: garden",
    "978-3-16-148410-0",
    "9783161484100",
    "isbn 0-306-40615-2",
    "isbn 0306406152",
    "3-16-148410-X",
    "4006381333931",
    "upc 036000291452",
    "rtx 4090",
    "rtx 3060 3070 3080",
    "rtx 4060 4070 4080 4090",
    "iphone 15 pro 256gb 2023",
    "rtx 4090 24 2023",
    "SM-G991B",
    "WH-1000XM5",
    "WD40EFRX-68N32N0",
    "CMK16GX4M2B3200C16",
    "GV-N3080GAMING-OC-10GD",
    "i7-13700k",
    "lego 75192",
    "calendar 2025-2026",
    "2023 2024 2025 2026",
    "2026-01-05 2026-02-01",
    "1920x1080",
    "tyres 205/55 16",
    "desk 500-1000",
    "华为p60 256gb",
    "Donaudampfschifffahrtsgesellschaft",
    "getElementsByTagNameNS",
    "AbstractSingletonProxyFactoryBean2",
    "sk-ii facial treatment essence",
]
OTHER_LONG_NUMBERS = [
    "4111-1111-1111-2020",
    "DE00 3704 0044 0532 0130 00",
    "bosch 0 986 452 041",
    "toyota 04465-33450",
    "bmw 11427953129",
    "part no. 2025550143",
    "ikea 802.141.45 1234",
    "192.168.178.100",
    "0306406152",
    "036000291452",
    "boston 02134-1234",
    "01067 01069 dresden",
]


@pytest.mark.parametrize("text", SENSITIVE)
def test_personal_data_links_and_secrets_are_sensitive(text):
    assert is_sensitive(text)
    assert holds_personal_data(text)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_searches_are_not(text):
    assert not is_sensitive(text)
    assert not holds_personal_data(text)


@pytest.mark.parametrize("text", OTHER_LONG_NUMBERS)
def test_a_long_number_without_proof_is_suggested_but_may_be_kept_out(text):
    assert not is_sensitive(text)
    assert holds_personal_data(text)


@given(st.text(string.digits, min_size=14, max_size=14), st.sampled_from(["", " ", "-"]))
def test_exactly_one_check_digit_makes_a_card_number(middle, separator):
    numbers = [f"4{middle}{check}" for check in range(10)]
    written = [separator.join(each[at : at + 4] for at in range(0, 16, 4)) for each in numbers]
    # Only a list of round numbers is taken for models, and its last digit is a zero.
    assert sum(map(is_sensitive, written)) == 1 or not any(map(int, middle[2::4]))


@given(st.text(string.digits, min_size=18, max_size=18))
def test_an_iban_needs_its_check_digits(account):
    check = 98 - int(f"{account}131400") % 97  # The letters D and E stand for 13 and 14.
    assert is_sensitive(f"DE{check:02}{account}")
    assert not is_sensitive(f"DE{check - 1:02}{account}")


def test_nearly_every_random_token_is_recognised():
    draw, characters = random.Random(0), string.ascii_letters + string.digits + "-_"
    tokens = ["".join(draw.choices(characters, k=43)) for _ in range(1000)]
    assert sum(map(is_sensitive, tokens)) >= 980


def test_the_migration_marks_every_sensitive_text():
    marks = import_module("migrations.versions.0015_add_the_guard").MAY_BE_SENSITIVE
    assert [text for text in SENSITIVE if not marks.search(text)] == []


@given(st.text("0123456789٣ +-./()@:%&#;aAtTdoDE_²＠é", max_size=60))
def test_an_address_is_found_after_any_other_text(text):
    assert is_sensitive(f"{text} kim@example.org")
