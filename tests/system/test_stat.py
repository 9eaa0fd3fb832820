# SPDX-License-Identifier: GPL-2.0
"""ibudget stat, against programs whose counts are known."""

import json
import shutil

import pytest

import cli
import counting
import oracle
from counting import WORKERS, workers, workers_by_cpu, workers_counts
from guest import program

pytestmark = pytest.mark.guests(cli.ONE_GUEST)


def stat(guest, *arguments, **options):
    return counting.report(guest, "stat", *arguments, **options)


def check_workers(guest, threads, engine):
    report = stat(guest, "--per-cpu", "--engine", engine, "--", *workers(threads))
    counts = workers_counts(threads)
    assert [(thread["name"], thread["instructions"]) for thread in report["threads"]] == [
        (f"T{number}", count) for number, count in enumerate(counts, 1)]
    by_cpu = workers_by_cpu(threads, guest.cpus)
    assert [thread["cpus"] for thread in report["threads"][1:]] == by_cpu
    assert sum(report["threads"][0]["cpus"].values()) == counts[0]
    assert report["instructions"] == sum(report["cpus"].values()) == sum(counts)
    assert len({thread["tid"] for thread in report["threads"]}) == threads
    assert report["exact"]


@pytest.mark.parametrize("threads, engine", [(1, "pmu"), (4, "pmu"), (100, "pmu"), (4, "step")])
def test_threads_and_cpus_are_exact_and_add_up(guest, scale, threads, engine):
    for _ in range(scale(1, 20)):
        check_workers(guest, threads, engine)


@pytest.mark.guests("6.1x2", "debugx1")
def test_on_other_kernels(guest):
    check_workers(guest, 4, "pmu")


@pytest.mark.no_pmu
def test_with_no_counter(guest):
    check_workers(guest, 4, "auto")


def test_the_total_less_one_stops_in_front_of_the_final_exit(guest):
    for thread in stat(guest, "--", *workers(2))["threads"]:
        _, stop = cli.report(guest, thread["instructions"] - 1, "--thread", thread["name"],
                             "--then", "kill", "--", *workers(2))
        assert int(stop["pc"], 16) == oracle.listing("workers").labels["final_exit"]


def test_children_are_counted_and_the_status_is_the_programs(guest):
    report = stat(guest, "--", "sh", "-c", f"{WORKERS} x; exit 3", status=3)
    assert [thread["command"] for thread in report["threads"]] == ["sh", "workers", "workers"]
    assert report["threads"][2]["instructions"] == workers_counts(2)[1]


def test_a_child_that_outlives_the_program_is_counted_so_far(guest):
    report = stat(guest, "--per-cpu", "--", "sh", "-c", f"{program('spin')} >&- 2>&- & exit 0")
    child = report["threads"][1]
    guest.check(["kill", child["tid"]])
    assert [thread["running"] for thread in report["threads"]] == [False, True]
    assert child["instructions"] == sum(child["cpus"].values()) > 0


@pytest.mark.random_addresses
def test_repeats_say_whether_they_were_identical(guest, scratch):
    same = stat(guest, "-r", "3", "--", *workers(2))
    assert same["identical"] and same["runs"] == [sum(workers_counts(2))] * 3
    growing = f"echo x >> {scratch}/log; while read line; do :; done < {scratch}/log"
    text = guest.run(["ibudget", "stat", "-r", "3", "--", "sh", "-c", growing]).stderr
    assert "the 3 runs differ, first in T1" in text and "likely cause: the program depends" in text


def test_every_repeat_reads_the_same_input(guest, scratch):
    (scratch / "input").write_text("taken\none\ntwo\n")
    result = guest.run(f"{{ read first; ibudget stat -r 2 -- wc -l; }} <{scratch}/input")
    assert result.stdout == "2\n2\n" and "identical in all 2 runs" in result.stderr
    assert "used up the pipe" in guest.run("seq 999 | ibudget stat -r 2 -- sort").stderr


@pytest.mark.random_addresses
def test_every_repeat_starts_as_a_plain_run_does(guest):
    plain = guest.run([cli.APP, "inheritance"]).stdout
    assert guest.run(["ibudget", "stat", "-r", "2", cli.APP, "inheritance"]).stdout == plain * 2


def test_ctrl_c_ends_the_repeats_with_a_report(guest):
    result = guest.run([program("cli/terminal"), "ready", "ibudget", "stat", "-r", "5", cli.APP,
                        "spin"])
    assert result.status == 130
    assert result.stdout.count("ready") == 1 and "user instructions in 1 thread" in result.stdout


def test_every_thread_of_an_attached_process_is_reported_at_an_interrupt(guest, scratch):
    guest.check(f"""mkfifo /dev/shm/fifo; {program("count/threads")} >/dev/shm/fifo & pid=$!
        read ready </dev/shm/fifo
        ibudget stat --json --per-cpu -o {scratch}/out -p $pid 2>/dev/shm/fifo & tool=$!
        read attached </dev/shm/fifo; rm /dev/shm/fifo
        until [ $(ibudget list | grep -c counting) = 2 ]; do :; done
        sleep 0.1; kill $tool; wait $tool && kill $pid""", timeout=20)
    report = json.loads((scratch / "out").read_text())
    counts = [thread["instructions"] for thread in report["threads"]]
    assert len(counts) == 3 and counts[0] == 0 and min(counts[1:]) > 1000
    assert report["instructions"] == sum(report["cpus"].values()) == sum(counts)


def test_threads_that_sleep_on_behind_the_first_are_no_orphans(guest):
    result = guest.run(f"""mkfifo /dev/shm/fifo
        {program("count/first_leaves")} >/dev/shm/fifo & pid=$!
        read ready </dev/shm/fifo; rm /dev/shm/fifo
        ibudget stat -p $pid & tool=$!
        until [ $(ibudget list | grep -c first_leaves) = 2 ]; do :; done
        kill -USR1 $pid; sleep 1.5; ibudget list; kill $pid; wait $tool""", timeout=20)
    assert result.stdout.count("first_leaves") == 1 and "children" not in result.stderr, result


def test_a_warning_of_random_addresses_comes_once_for_all_repeats(guest):
    result = guest.run(["ibudget", "stat", "-r", "3", "setarch", "linux64", "true"])
    assert result.stderr.count("at random addresses") == 1, result


def test_kernel_instructions_have_a_column_only_where_they_can_be_counted(guest):
    assert stat(guest, "--", WORKERS)["kernel"] is None
    table = guest.run(["env", f"LD_PRELOAD={program('count/kernel_counter')}", "ibudget", "stat",
                       "--per-thread", "--", *workers(3)]).stderr.splitlines()
    assert table[0].split() == ["thread", "tid", "user", "kernel", "command"]
    assert [row.split()[2:4] for row in table[1:4]] == [[f"{n:,}"] * 2 for n in workers_counts(3)]
    assert f"{sum(workers_counts(3)):,} kernel instructions" in table[-1]


def test_kernel_instructions_are_counted(guest):
    """The first thread makes a call to create each of the others."""
    few, many = (stat(guest, "--", *workers(threads)) for threads in (1, 20))
    assert 0 < few["kernel"] < many["threads"][0]["kernel"]
    assert many["kernel"] == sum(thread["kernel"] for thread in many["threads"])
    table = guest.run(["ibudget", "stat", "--per-thread", "--", WORKERS]).stderr.splitlines()
    assert table[0].split() == ["thread", "tid", "user", "kernel", "command"]


def test_a_gap_is_never_called_exact(guest):
    result = guest.run(["ibudget", "stat", "--strict", "--", "sh", "-c", program("compat")])
    assert result.status == 125
    assert "32-bit" in result.stderr and "(not exact)" in result.stderr


def test_odd_names_stay_text(guest, scratch):
    path = shutil.copy(WORKERS, scratch / counting.ODD)
    table = guest.run(["ibudget", "stat", "--per-thread", "--per-cpu", "--", path]).stderr
    counting.assert_is_text(table)
    assert table.splitlines()[1].endswith(counting.ODD_AS_TEXT)
    assert stat(guest, "--", path)["threads"][0]["command"] == counting.ODD_IN_JSON


def test_a_32_bit_program_is_refused(guest):
    cli.assert_error(guest.run(["ibudget", "stat", "--", program("compat")]), 125, "32-bit")


def test_a_uprobe_makes_a_count_inexact(guest):
    # The file offset of a position-independent program's code is its address.
    result = guest.run(f"""cd /sys/kernel/tracing; cp {cli.APP} /dev/shm/probed
        echo p:probed /dev/shm/probed:{cli.sled(cli.APP)[0]:#x} >uprobe_events
        echo 1 >events/uprobes/enable
        ibudget stat --json /dev/shm/probed plain >/dev/null
        echo 0 >events/uprobes/enable; cat uprobe_profile; : >uprobe_events; rm /dev/shm/probed""")
    assert int(result.stdout.split()[-1]) > 0, result
    assert json.loads(result.stderr.splitlines()[-1])["exact"] is False
    assert "ran uncounted" in result.stderr
