# SPDX-License-Identifier: GPL-2.0
"""Numbers, locations, names and escaping, against Python's own arithmetic and UTF-8 decoder."""

import fractions
import os
import random
import re
import subprocess
import unicodedata

import pytest

from guest import BUILD

LIMIT = 2**64


def apply(function, texts):
    data = b"".join(os.fsencode(text) + b"\0" for text in texts)
    done = subprocess.run([BUILD / "unit/parse", function], input=data, stdout=subprocess.PIPE,
                          check=True)
    answers = [os.fsdecode(answer) for answer in done.stdout.split(b"\0")[:-1]]
    assert len(answers) == len(texts)
    return answers


def noise(seed, pieces):
    rng = random.Random(seed)
    return [pieces[0][:0].join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(20000)]


@pytest.mark.parametrize("value, texts", [
    (0, ["0", "0k", "0x0", "0.0", "0e99999999999999999999"]),
    (50000, ["50000", "50,000", "50_000", "5_0000", "50 000", "50'000", "50\u202f000", "50k", "50K",
             "50 k", "5e4", "5E+4", "0.05M", ".05m", "0xc350", "0XC3_50", "+50000", " 50000\r\n",
             "050000", "50000.0", "500000e-1", "50.000k", "50." + "0" * 40 + "k"]),
    (1500000000, ["1.5G", "1,500M", "1.5e9", "1,500,000,000", "0.0015T"]),
    (2**53 + 1, ["9007199254740993", "9.007199254740993e15"]),
    (LIMIT - 1, ["18,446,744,073,709,551,615", "0xffffffffffffffff", "18446744.073709551615T"]),
])
def test_spellings_of_a_number(value, texts):
    assert apply("number", texts) == [f"{value:,}"] * len(texts)


@pytest.mark.parametrize("kind, texts", [
    ("empty", ["", "  "]),
    ("negative", ["-1", "-0x10", "-1.5k", "-.5"]),
    ("fractional", ["1.5", "1.0001k", "1e-1", "0.5", "1e-99999999999999999999"]),
    ("too large", [str(LIMIT), "1e20", "0x1" + "0" * 16, "20000000T", "9" * 400,
                   "1e99999999999999999999"]),
    ("ambiguous", ["1,5", "1,5k", "50,00", "1,0000", "1234,567", "0,500", "50.000", "1.000.000",
                   "1.000,5", "1B", "4Ki", "4KiB", "4kB", "1 2"]),
    ("not a number", ["abc", "k", "0x", "0xg", "0x1.8", "1e", "1e3k", "1kk", "12x", ",100", "100,",
                      "1__0", "5.", ".", "inf", "nan", "--1", "1\xff"]),
])
def test_refusal_names_its_kind(kind, texts):
    for text, answer in zip(texts, apply("number", texts)):
        assert kind in answer.split(";")[0], text


def test_scaled_numbers_are_exact():
    rng = random.Random(1)
    scales = {"k": 3, "M": 6, "G": 9, "T": 12, **{f"e{power}": power for power in range(-5, 21)}}
    cases = [(f"{rng.randrange(10**rng.randrange(1, 12))}.{rng.randrange(10**rng.randrange(1, 9))}",
              rng.choice(list(scales))) for _ in range(20000)]
    for (digits, scale), answer in zip(cases, apply("number", [a + b for a, b in cases])):
        value = fractions.Fraction(digits) * fractions.Fraction(10)**scales[scale]
        if value.denominator != 1:
            assert "fractional" in answer, digits + scale
        elif value >= LIMIT:
            assert "too large" in answer, digits + scale
        else:
            assert answer == f"{int(value):,}", digits + scale


@pytest.mark.parametrize("form", ["{}", "{:,}", "{:_}", "{:#x}", "{:#_X}"])
def test_any_count_comes_back(form):
    rng = random.Random(2)
    values = [rng.getrandbits(rng.randrange(1, 65)) for _ in range(5000)]
    assert apply("number", [form.format(v) for v in values]) == [f"{v:,}" for v in values]


def test_noise_is_a_number_or_is_refused_with_a_next_step():
    for answer in apply("number", noise(3, [*"0019,._ ekMxB+-", "000", "0x", "\u00a0"])):
        assert re.fullmatch(r"[\d,]+|(is|has) .+; .+", answer)


@pytest.mark.parametrize("text, parsed", [
    ("main", "symbol|main|0"), (" parse + 0x1c ", "symbol|parse|28"), ("*f+28", "symbol|f|28"),
    ("ns::f", "symbol|ns::f|0"), ("app.c:41", "line|app.c|41"), ("c++/a:b.c:7", "line|c++/a:b.c|7"),
    ("7z.c:1", "line|7z.c|1"), ("0x401000", "address||4198400"), ("*0X10", "address||16"),
    ("app.c:41:7", "line|app.c|41"), ("app.c:41:", "line|app.c|41"),
])
def test_locations(text, parsed):
    assert apply("location", [text]) == [parsed]


def test_malformed_locations():
    texts = ["", "+4", "f+", "f+x", "a.c:", "a.c:0", "a.c:-1", "a.c:1e10", ":4", "41", "0x", "0x0"]
    for text, answer in zip(texts, apply("location", texts)):
        assert answer.startswith("refused: "), text


def test_noise_is_a_location_or_is_refused():
    for answer in apply("location", noise(4, [*"f:+* 1.", "0x"])):
        assert re.fullmatch(r"(symbol|line)\|.+\|\d+|address\|\|\d+|refused: .+; .+", answer)


def test_any_bytes_become_text():
    texts = noise(5, [bytes([byte]) for byte in b"a\n\x1b\x7f\x80\x9b\xa0\xbf\xc0\xc2\xe0\xed\xf4"]
                  + [character.encode() for character in "\u00e9\u20ac\U0001f600"])
    valid = [text.decode(errors="backslashreplace") for text in texts]
    assert apply("utf8", texts) == valid

    def harmless(character):
        if unicodedata.category(character) != "Cc":
            return character
        return "".join(f"\\x{byte:02x}" for byte in character.encode())

    assert apply("terminal", texts) == ["".join(map(harmless, text)) for text in valid]


@pytest.mark.parametrize("text, shown", [
    ("_ZN5queue3popEv", "queue::pop"),
    ("_ZN5queue3popEv+0x1c", "queue::pop+0x1c"),
    ("_ZN5queue3popEv.cold+0x4", "queue::pop.cold+0x4"),
    ("_ZN4bank5totalE+8", "bank::total+8"),
    ("_ZN4pool3Ids4next17hadb3d32db2753d45E+0x1c", "pool::Ids::next+0x1c"),
    ("_RNvNtCs3mSbOeLENLV_4pool3ids4next (a.rs:3)", "pool::ids::next (a.rs:3)"),
    ("transfer.part.0+0x50", "transfer.part.0+0x50"),
    ("_Z", "_Z"),
    ("", ""),
])
def test_a_cplusplus_name_keeps_what_follows_it(text, shown):
    assert apply("demangle", [text]) == [shown]
