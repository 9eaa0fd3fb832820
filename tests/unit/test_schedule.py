# SPDX-License-Identifier: GPL-2.0
"""The schedule format, against a writer of its own in Python."""

import os
import random
import re
import subprocess

import pytest

from guest import BUILD, ROOT

FORMAT_1 = ROOT / "tests/unit/format-1.sched"
LATER = ROOT / "tests/unit/format-1-later.sched"
FORMAT_2 = ROOT / "tests/unit/format-2.sched"
CLOCKS = ROOT / "tests/unit/format-2-clocks.sched"
KEY = b"0f1e2d3c4b5a6978" * 4
HEAD = b"ibudget-schedule 1\n"
HEAD_2 = b"ibudget-schedule 2\n"
ESCAPES = {10: rb"\n", 13: rb"\r", 9: rb"\t", 92: rb"\\", 34: rb"\""}


def reprint(directory, *texts):
    paths = [directory / str(index) for index in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_bytes(text)
    return subprocess.check_output([BUILD / "unit/reprint", *paths]).split(b"\0")[:-1]


def ibudget(*arguments):
    done = subprocess.run([BUILD / "bin/ibudget", *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (125, "")
    assert re.fullmatch(r"ibudget: .+; .+\n", done.stderr)
    return done.stderr


def quoted(word):
    if re.fullmatch(rb"[\w%+,./:=@-]+", word):
        return word
    return b'"%s"' % b"".join(
        ESCAPES.get(byte) or (bytes([byte]) if 32 <= byte < 127 else rb"\x%02x" % byte)
        for byte in word)


class Writer:
    """Makes each word twice: as ibudget prints it, and as a person might type it."""

    head = HEAD

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def keyword(self, text):
        return [(word, self.rng.choice([word, word.upper(), word.title()]))
                for word in text.split()]

    def number(self, least=0):
        value = self.rng.randrange(least, 10**self.rng.randrange(1, 19))
        forms = [f"{value}", f"{value:,}", f"{value:_}", f"{value:#x}",
                 f"{value:,}".replace(",", " ")]
        return [(b"%d" % value, self.rng.choice(forms).encode())]

    def thread(self):
        number = self.rng.randrange(1, 300)
        return [(b"T%d" % number, self.rng.choice([b"T%d", b"t%d"]) % number)]

    def word(self, prefix=b""):
        word = prefix + bytes(self.rng.choice([self.rng.randrange(1, 256), *b"a #'\"\\"])
                              for _ in range(self.rng.randrange(6)))
        if re.search(rb"['\r\n]", word) or self.rng.random() < 0.5:
            return [(quoted(word), quoted(word))]
        return [(quoted(word), b"'%s'" % word)]

    def turn(self):
        keyword, run = self.keyword, self.keyword(b"run") + self.thread()
        return self.rng.choice([
            keyword(b"timeout") + self.thread(),
            run + self.number(),
            run + self.number() + keyword(b"at") + self.word() + keyword(b"hash 00c0ffee/1f"),
            run + self.number() + keyword(b"at") + self.word() + keyword(b"blocked"),
            run + self.number() + keyword(b"error") + self.number(1) + keyword(b"exited"),
            run + keyword(b"until block"),
            run + keyword(b"until exit"),
            run + keyword(b"until") + [(b"parse+0x1c",) * 2],
            run + keyword(b"until") + [(b"Main.c:7",) * 2] + keyword(b"hit") + self.number(2),
        ])

    def settings(self):
        return []

    def lines(self):
        keyword, rng = self.keyword, self.rng
        yield keyword(self.head)
        yield sum((self.word() for _ in range(rng.randrange(1, 5))), keyword(b"command"))
        yield sum((self.word(b"A=") for _ in range(rng.randrange(3))), keyword(b"environment"))
        yield from self.settings()
        yield rng.choice([keyword(b"seed") + self.number(1),
                          keyword(b"key " + rng.randbytes(32).hex().encode())])
        yield from (self.turn() for _ in range(rng.randrange(10)))
        yield keyword(b"expect") + rng.choice([
            keyword(b"exit 3"), keyword(b"deadlock"), keyword(b"hang"),
            keyword(b"signal") + [(b"SIGSEGV", rng.choice([b"segv", b"SigSegv", b"11"]))]])

    def blank(self, least):
        return b"".join(self.rng.choices([b" ", b"\t", b"\xc2\xa0"], k=self.rng.randint(least, 2)))

    def both(self):
        clean, typed = b"", []
        for line in self.lines():
            clean += b" ".join(word for word, _ in line) + b"\n"
            typed += self.rng.choices([b"", b"  ", b"# it's \"a note"], k=self.rng.randrange(2))
            typed.append(self.blank(0) + b"".join(word + self.blank(1) for _, word in line)
                         + self.rng.choice([b"", b"# why"]))
        end = self.rng.choice([b"\n", b"\r\n", b"\r"])
        return clean, (self.rng.choice([b"", b"\xef\xbb\xbf"]) + end.join(typed)
                       + self.rng.choice([b"", end]))


class Writer2(Writer):
    head = HEAD_2

    def maybe(self, text):
        return self.rng.choice([[], self.keyword(text)])

    def settings(self):
        keyword, rng = self.keyword, self.rng
        lines = [keyword(b"processor") + self.word(b"a="),
                 keyword(b"clock " + rng.choice([b"branches", b"none"])),
                 keyword(b"inputs %016x" % rng.randrange(1, 2**64)) + self.maybe(b"optional")
                 + self.maybe(b"partial"),
                 keyword(b"inputs-file") + self.word(b"/"),
                 keyword(b"overwrite"),
                 keyword(b"pid %d" % rng.randrange(2, 2**22))]
        return [line for line in lines if rng.random() < 0.5]

    def turn(self):
        keyword, rng = self.keyword, self.rng
        name = rng.choice([(b"SIGALRM", b"alrm"), (b"SIGUSR1", b"10"), (b"34", b"34")])
        return rng.choice([
            super().turn(),
            keyword(b"time") + self.number(),
            keyword(b"time") + self.thread() + self.number(),
            keyword(b"timer") + self.thread(),
            keyword(b"signal") + self.thread() + [name] + self.maybe(b"outside"),
            keyword(b"run") + self.thread() + self.number() + keyword(b"at") + self.word()
            + keyword(rng.choice([b"woke", b"call", b"input"])),
            keyword(b"run") + self.thread() + self.number() + keyword(b"branches at") + self.word(),
            keyword(b"run") + self.thread() + self.number() + keyword(b"calls")
            + self.maybe(rng.choice([b"blocked", b"exited", b"call"])),
            keyword(b"run") + self.thread() + keyword(b"until") + [(b"spin+0xa",) * 2]
            + keyword(b"with") + [(rng.choice([b"rdx=f4b2,0x4040:8", b"0x4040:1=0"]),) * 2]
            + keyword(b"hash 00c0ffee"),
        ])


def test_format_2_as_people_save_it_round_trips(tmp_path):
    clean, typed = zip(*(Writer2(seed).both() for seed in range(500)))
    assert reprint(tmp_path, *typed) == list(clean)
    assert reprint(tmp_path, *clean) == list(clean)


@pytest.mark.parametrize("path", [FORMAT_2, CLOCKS], ids=lambda path: path.name)
def test_format_2_opens_whole(tmp_path, path):
    text = path.read_bytes()
    assert reprint(tmp_path, text) == [text[text.index(HEAD_2):]]


@pytest.mark.parametrize("line", [
    b"time 5", b"timer T1", b"signal T1 SIGALRM", b"processor a=1", b"inputs 1", b"inputs-file f",
    b"overwrite", b"pid 1000", b"clock none"])
def test_format_1_refuses_a_line_of_format_2(tmp_path, line):
    (tmp_path / "s").write_bytes(HEAD + line)
    assert (f"s:2: format 1 has no {line.split()[0].decode()} line; begin the file with "
            "ibudget-schedule 2") in ibudget("replay", tmp_path / "s")


def test_schedules_as_people_save_them_round_trip(tmp_path):
    clean, typed = zip(*(Writer(seed).both() for seed in range(500)))
    assert reprint(tmp_path, *typed) == list(clean)
    assert reprint(tmp_path, *clean) == list(clean)


@pytest.mark.parametrize("path", [FORMAT_1, LATER], ids=lambda path: path.name)
def test_format_1_opens_whole(tmp_path, path):
    text = path.read_bytes()
    assert reprint(tmp_path, text) == [text[text.index(HEAD):]]


@pytest.mark.parametrize("line", [
    "command printf “a b”", "command printf ‘a b’", "command printf „a b“", "command printf «a b»",
    'command printf "a b”', 'command printf “a b"', "environment A=“b”", "run T1 until “f”"])
def test_a_curly_quote_is_named(tmp_path, line):
    (tmp_path / "s").write_bytes(HEAD + b"\n" + line.encode())
    error = ibudget("replay", tmp_path / "s")
    assert error.startswith(f"ibudget: {tmp_path}/s:3: a curly quote") and "straight" in error


def test_a_curly_quote_can_be_kept(tmp_path):
    word = "“it’s”".encode()
    typed = [b'"%s"' % word, b"'%s' # %s" % (word, word), "\\“it\\’s\\”".encode(), quoted(word)]
    assert reprint(tmp_path, *(HEAD + b"command " + each for each in typed)) == [
        HEAD + b"command %s\n" % quoted(word)] * len(typed)


@pytest.mark.parametrize("line", [
    b"key %s0", b"key %sx", b"key 0x%s", b"key=%s", b"key%s", b"%s", b"key\n%s", b"seed %s",
    b"no-pin %s", b"key %s\nseed 1", b"seed 0\nkey %s", b"key " + KEY + b" %s"])
def test_a_damaged_key_is_refused_and_not_shown(tmp_path, line):
    (tmp_path / "s").write_bytes(HEAD + b"command true\n" + line % KEY)
    error = ibudget("replay", tmp_path / "s")
    assert re.match(rf"ibudget: {tmp_path}/s:[34]: ", error) and KEY[:8].decode() not in error


@pytest.mark.parametrize("text, line, cause", [
    (b"", 1, "not a schedule"),
    (b"run T1 5\n", 1, "not a schedule"),
    (b"# a note\nibudget-schedule 3\nfly T1\n", 2, "format 3 is newer"),
    (HEAD.decode().encode("utf-16"), 1, "UTF-8"),
    (HEAD + b"\r\n\r\nwalk T1 5", 4, "'walk' starts no known line"),
    (HEAD + b"run", 2, "ends after 'run'"),
    (HEAD + b"run T0 5", 2, "not a thread"),
    (HEAD_2 + b"clock auto", 2, "'auto' is not a clock"),
    *((HEAD_2 + b"run T1 until f with " + state, 2, "not the state of a loop") for state in [
        b"''", b"rax", b"rax=10000", b"0x10=1", b"0x10:9=1", b"rax=1,", b"rax=1" + b",0x8:8" * 17]),
    (HEAD + b"run T1 -5", 2, "negative"),
    (HEAD + b"run T1 1.5", 2, "fractional"),
    (HEAD + b"run T1 50.000", 2, "ambiguous"),
    (HEAD + b"run T1 5 6", 2, "'6' does not belong"),
    (HEAD + b"run T1 untill exit", 2, "'untill' is not a count"),
    (HEAD + b"run T1 until a.c:", 2, "no line number"),
    (HEAD + b"run T1 until f hit 0", 2, "out of range"),
    (HEAD + b"run T1 5 at f hash xyz", 2, "not a hash"),
    (HEAD + b"command 'a", 2, "not closed"),
    (HEAD + b'command "\\q"', 2, "unknown escape"),
    (HEAD + b'command "\\x00"', 2, "\\x00"),
    (HEAD + b"command a\ncommand b", 3, "a second command line"),
    (HEAD + b"environment A", 2, "no value"),
    (HEAD + b"expect exit 256", 2, "out of range"),
    (HEAD + b"expect signal SIGNOPE", 2, "not a signal"),
    (HEAD + b"expect \x1b[2J", 2, "'\\x1b[2J' is not an end"),
    (HEAD + b"expect deadlock\nrun T1 5", 3, "follows the expect"),
    (HEAD + b"run T1 5", 1, "no command line"),
    (HEAD + b"run T1 5 woke", 2, "'woke' does not belong"),
    (HEAD_2 + b"time", 2, "ends after 'time'"),
    (HEAD_2 + b"time -1", 2, "negative"),
    (HEAD_2 + b"time T0 1", 2, "not a thread"),
    (HEAD_2 + b"time %d" % 2**63, 2, "out of range"),
    (HEAD_2 + b"timer", 2, "ends after 'timer'"),
    (HEAD_2 + b"signal T1 SIGNOPE", 2, "not a signal"),
    (HEAD_2 + b"signal T1 SIGINT inside", 2, "'inside' does not belong"),
    (HEAD_2 + b"inputs 0", 2, "not the id"),
    (HEAD_2 + b"inputs xyz", 2, "not the id"),
    (HEAD_2 + b"inputs " + b"1" * 17, 2, "not the id"),
    (HEAD_2 + b"inputs 1\ninputs 2", 3, "a second inputs line"),
    (HEAD_2 + b"pid 1", 2, "out of range"),
    (HEAD_2 + b"expect exit 0\ntime 5", 3, "follows the expect"),
])
def test_a_wrong_line_is_named(tmp_path, text, line, cause):
    (tmp_path / "s").write_bytes(text)
    error = ibudget("replay", tmp_path / "s")
    assert error.startswith(f"ibudget: {tmp_path}/s:{line}: ") and cause in error


def test_what_is_too_large_is_refused_unread(tmp_path):
    (tmp_path / "huge").write_bytes(HEAD)
    os.truncate(tmp_path / "huge", 2**40)
    assert "at most 1024 MiB" in ibudget("replay", tmp_path / "huge")
    assert "NUL" in ibudget("replay", "/dev/zero")
    (tmp_path / "wide").write_bytes(HEAD + b"#" * 2**25)
    assert ":2: a line has less than 32 MiB" in ibudget("replay", tmp_path / "wide")


@pytest.mark.stress
def test_too_many_turns_are_refused(tmp_path):
    (tmp_path / "s").write_bytes(HEAD + b"run T1 1\n" * 5_000_001)
    assert ":5000002: a schedule has at most 5,000,000 turns" in ibudget("replay", tmp_path / "s")


@pytest.mark.parametrize("arguments, cause", [
    (["replay"], "no schedule"),
    (["replay", "/nowhere"], "cannot read '/nowhere'"),
    (["replay", "/"], "Is a directory"),
    (["replay", FORMAT_1, "app"], "put -- in front"),
    (["replay", "--gdb", FORMAT_1, "--check"], "do not go together"),
    (["record", "true"], "add --schedule"),
    (["record", "--schedule", "s"], "no program"),
    (["record", "--schedule", "/", "true"], "Is a directory"),
    (["record", "--quantum", "0"], "too few"),
    (["record", "--schedule", "/dev/null", "-p", "1"], "drop -p"),
])
def test_usage_errors(arguments, cause):
    assert cause in ibudget(*arguments)


def test_the_fuzz_target(tmp_path, request):
    (tmp_path / "seed").write_bytes(FORMAT_1.read_bytes())
    (tmp_path / "later").write_bytes(LATER.read_bytes())
    (tmp_path / "second").write_bytes(FORMAT_2.read_bytes())
    runs = 300_000 if request.config.getoption("stress") else 3_000
    done = subprocess.run([BUILD / "unit/fuzz_schedule", "-seed=1", f"-runs={runs}", tmp_path],
                          cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and f"Done {runs} runs" in done.stderr, done.stderr[-3000:]
