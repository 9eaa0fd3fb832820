# SPDX-License-Identifier: GPL-2.0
"""ibudget trace, against the oracle."""

import collections
import json
import re
import shutil
import subprocess

import pytest

import arch
import cli
import counting
import oracle
from counting import GZIP, workers, workers_counts
from guest import program

pytestmark = pytest.mark.guests(cli.ONE_GUEST)
CASES = oracle.programs_in("cases") + oracle.programs_in("exclusives")
LINE = re.compile(r"(\d+) T(\d+) (0x[0-9a-f]+) (\S+)\+(0x[0-9a-f]+) (.+)")
Line = collections.namedtuple("Line", "index thread pc symbol offset code")


def parse(text):
    fields = (LINE.fullmatch(line).groups() for line in text.splitlines())
    return [Line(int(index), int(thread), int(pc, 16), symbol, int(offset, 16), code)
            for index, thread, pc, symbol, offset, code in fields]


def run(guest, *arguments, status=0):
    result = guest.run(["ibudget", "trace", *arguments])
    assert result.status == status, result.stderr[-2000:]
    return result.stderr


def trace(guest, *arguments, **options):
    return parse(run(guest, *arguments, **options))


def pcs_that_ran(case):
    """The oracle knows each stop. A handler, or what the kernel emulates, can come after one."""
    listing, known = oracle.listing(case), oracle.trace(case)
    addresses = list(listing.code)
    following = dict(zip(addresses, addresses[1:]))
    source = (arch.SOURCES / f"{case}.S").read_text()
    entries = [listing.labels[name] for name in re.findall(r"^\s*handle \w+, (\w+)", source, re.M)]
    entry_before = {listing.labels["restorer"] if listing.code[entry].startswith("ret")
                    else following[entry]: entry for entry in entries}
    stops = [state[arch.PC] for state in known.states]
    for pc, next_stop in zip(stops[:known.total], [*stops[1:], None]):
        while arch.is_emulated(listing.code.get(pc, "")):
            pc = following[pc]
        yield entry_before.get(next_stop, pc)


def check_case(guest, case):
    status = oracle.trace(case).shell_status
    lines = trace(guest, "--thread", "T1", "--", program(case), status=status)
    assert [(line.index, line.pc) for line in lines] == list(enumerate(pcs_that_ran(case)))
    labels = oracle.listing(case).labels
    assert all(labels[line.symbol] + line.offset == line.pc for line in lines)


@pytest.mark.parametrize("case", CASES)
def test_awkward_instructions_line_for_line(guest, case):
    check_case(guest, case)


@pytest.mark.guests("6.1x1", "debugx1")
@pytest.mark.parametrize("case", ["cases/page_edge", "cases/restart_handled"])
def test_on_other_kernels(guest, case):
    check_case(guest, case)


def test_a_dynamic_program_line_for_line(guest, scale):
    """The stepper runs in the guest, since the C library picks its code by the CPU."""
    count = scale(6000, 200_000)
    text = guest.check([program("stepper"), "-p", "-n", count, *GZIP], timeout=600)
    lines = trace(guest, "--count", count, "--then", "kill", "--", *GZIP, status=124)
    assert [line.pc for line in lines] == oracle.pcs_that_counted(text)


def test_line_n_is_where_after_n_stops(guest, scale):
    for skip in range(1, 1_000_000, scale(400_003, 20_011)):
        lines = trace(guest, "--skip", skip, "--count", "9", "--then", "kill", "--", *GZIP,
                      status=124)
        assert [line.index for line in lines] == list(range(skip, skip + 9))
        _, stop = cli.report(guest, lines[-1].index, "--then", "kill", "--", *GZIP)
        assert int(stop["pc"], 16) == lines[-1].pc
        assert stop["symbol"] in (None, lines[-1].symbol)


def test_skipping_far_takes_no_stepping(guest):
    """bench/loop.S has one instruction, and then laps of ten."""
    lap = oracle.listing("bench/loop").between("lap", "_end")[:10]
    lines = trace(guest, "--skip", "100M", "--count", "12", "--then", "kill", "--",
                  program("bench/loop"), status=124)
    assert [(line.index, line.pc) for line in lines] == [
        (index, lap[(index - 1) % 10]) for index in range(10**8, 10**8 + 12)]


def test_a_late_overflow_is_reported_and_the_indexes_stay_true(guest):
    lap = oracle.listing("bench/loop").between("lap", "_end")[:10]
    with guest.pmu(skid=300):
        warning, text = run(guest, "--skip", "1M", "--count", "1000", "--margin", "0", "--strict",
                            "--then", "kill", "--", program("bench/loop"),
                            status=125).split("\n", 1)
    lines = parse(text)
    assert f"ran {lines[0].index - 10**6} instructions too far" in warning
    assert all(line.pc == lap[(line.index - 1) % 10] for line in lines)


@pytest.mark.guests(cli.ONE_GUEST, "debugx1")
def test_threads_share_the_log_and_lose_nothing(guest, scale):
    threads = scale(5, 24)
    indexes = collections.defaultdict(list)
    for line in trace(guest, "--", *workers(threads)):
        indexes[line.thread].append(line.index)
    assert indexes == {number: list(range(count))
                       for number, count in enumerate(workers_counts(threads), 1)}


@pytest.mark.guests(cli.ONE_GUEST, "debugx1")
def test_a_storm_of_signals_and_stops_leaves_no_gap(guest, scale, scratch):
    """The log is full for much of the time, since the reader is the one who sends them."""
    # On one CPU the program can be a log and a half ahead before the reader has run at all.
    count = scale(22_000 if guest.cpus > 1 else 40_000, 200_000)
    guest.check(f"""ibudget trace --count {count} --then kill -o - {program("spin")} | {{
        dd bs=1000 count=1 iflag=fullblock status=none
        pid=$(ibudget list | mawk 'NR == 2 {{ print $3 }}')
        while kill -USR1 $pid && kill -STOP $pid && kill -CONT $pid; do
            dd bs=32k count=1 status=none
        done 2>/dev/null; cat; }} >{scratch}/out""", timeout=300)
    spin, lines = oracle.listing("spin"), parse((scratch / "out").read_text())
    assert [line.index for line in lines] == list(range(count))
    lap = spin.between("lap", "handler")
    handler = spin.between("handler", "end") + spin.between("restorer", "restorer_end")
    for cycle in lap, handler:
        pcs = [line.pc for line in lines if line.pc in cycle]
        assert pcs and pcs == [cycle[n % len(cycle)] for n in range(len(pcs))]


def test_one_thread_alone_and_then_the_program_goes_on(guest):
    result = guest.run(["ibudget", "trace", "--thread", "T4", "--skip", "5", "--count", "3", "--",
                        cli.APP, "family"])
    assert (result.status, len(result.stdout.split())) == (cli.APP_STATUS, 4)
    assert [line[:2] for line in parse(result.stderr)] == [(5, 4), (6, 4), (7, 4)]


def test_what_is_not_there_to_trace(guest, scratch):
    cli.assert_error(guest.run(["ibudget", "trace", "--thread", "T3", *workers(2)]), 125, "T2")
    (scratch / "out").write_text("old")
    assert "T1 ended after 13 instructions" in run(guest, "--skip", "1k", "-o", scratch / "out",
                                                   *workers(1))
    assert (scratch / "out").read_text() == ""
    cli.assert_error(guest.run(["ibudget", "trace", "-o", "/dev/full", program("spin")]), 125,
                     "No space left")


def test_json_lines_have_the_bytes_that_objdump_shows(guest):
    for name in "cases/page_edge", "cases/execute_only":
        listing = subprocess.check_output([arch.OBJDUMP, "-d", "-w", "-z", program(name)],
                                          text=True)
        code = {int(pc, 16): arch.code_bytes(words)
                for pc, words in re.findall(r"^ +(\w+):\t(.*?)\t", listing, re.M)}
        lines = [json.loads(line) for line in run(guest, "--json", program(name)).splitlines()]
        assert [(line["index"], line["thread"], line["bytes"]) for line in lines] == [
            (index, "T1", code[pc]) for index, pc in enumerate(pcs_that_ran(name))]
        assert (lines[-1]["mnemonic"], lines[-1]["module"]) == (arch.SYSTEM_CALL, program(name))


def test_generated_code_is_decoded_as_it_ran(guest):
    assert [line.code for line in trace(guest, program("count/generated"))
            if line.symbol == "??"] == arch.GENERATED


def test_a_library_is_named_as_it_was_when_it_ran(guest, scratch):
    """Two are loaded at one address in turn, and their files are gone at once."""
    for name in "first", "other":
        subprocess.run([arch.OBJCOPY, f"--redefine-sym=sled={name}_sled", program("cli/plugin"),
                        scratch / name], check=True)
    guest.check(f"cp {scratch}/first {scratch}/other /dev/shm")
    guest.check(["ibudget", "trace", "-o", scratch / "out", program("count/unloader"),
                 "/dev/shm/first", "plugin_run", "/dev/shm/other", "plugin_run"])
    lines = parse("".join(re.findall(r".*_sled\+.*\n", (scratch / "out").read_text())))
    assert [(line.symbol, line.code) for line in lines] == [
        (f"{name}_sled", code) for name in ("first", "other") for code in ["nop"] * 100 + ["ret"]]
    assert lines[0].pc == lines[101].pc


def test_a_slow_reader_holds_the_thread_and_misses_nothing(guest, scratch):
    listed = guest.check(f"""ibudget trace --count 60k --then kill -o - {program("spin")} | {{
        read first; previous=; now=x
        until [ "$now" = "$previous" ]; do
            previous=$now; sleep 0.2; now=$(ibudget list --json)
        done
        echo "$now"; cat >{scratch}/out; }}""")
    [budget] = json.loads(listed)["budgets"]
    assert 0 < budget["instructions"] < 60_000
    assert [line.index for line in parse((scratch / "out").read_text())] == list(range(1, 60_000))


@pytest.mark.parametrize("redirection", ["-o - {}", "{} 2>&1", "-o - sh -c '{} & {}'"])
def test_a_reader_that_leaves_ends_it_all(guest, redirection):
    command = redirection.replace("{}", program("spin"))
    lines = "50000" if "sh -c" in command else "3"
    result = guest.run(f"(ibudget trace {command}; echo $? >&2) | head -n {lines} | wc -l",
                       timeout=20)
    assert (result.stdout, result.stderr) == (f"{lines}\n", "141\n")
    counting.assert_nothing_is_held(guest)
    assert guest.run("grep -ls '(spin) [^Z]' /proc/[0-9]*/stat").stdout == ""


def test_a_reader_that_leaves_lets_an_attached_process_go(guest):
    text = guest.check(cli.with_running("spin", """
        ibudget trace -q -o - -p $pid | head -n 2; kill $pid; wait $pid; [ $? = 143 ]"""))
    assert [line.index for line in parse(text)] == [0, 1]


def test_a_stuck_reader_does_not_keep_the_tool_from_ending(guest):
    guest.check(f"""mkfifo /dev/shm/fifo; ibudget trace -o /dev/shm/fifo {program("spin")} & tool=$!
        exec 3</dev/shm/fifo; rm /dev/shm/fifo; read first <&3
        sleep 0.2; kill $tool; wait $tool; [ $? -gt 128 ]""", timeout=20)
    counting.assert_nothing_is_held(guest)


def test_odd_names_stay_text(guest, scratch):
    named, stripped = scratch / counting.ODD, scratch / f"{counting.ODD[:5]} \udcff"
    subprocess.run([arch.OBJCOPY, f"--redefine-sym=_start={counting.ODD}", counting.WORKERS,
                    stripped], check=True)
    shutil.copy(stripped, named)
    subprocess.run([arch.STRIP, stripped], check=True)
    as_word = counting.ODD_AS_TEXT.replace(" ", r"\x20")
    for path, symbol in (named, as_word), (stripped, r"a\x1b[1m\x20\xff"):
        text = run(guest, path)
        counting.assert_is_text(text)
        assert parse(text)[0].symbol == symbol
    text = run(guest, "--json", named)
    counting.assert_is_text(text)
    first = json.loads(text.splitlines()[0])
    assert (first["symbol"], first["module"]) == (counting.ODD_IN_JSON,
                                                  f"{scratch}/{counting.ODD_IN_JSON}")
