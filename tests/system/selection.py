# SPDX-License-Identifier: GPL-2.0
"""Which guests a test runs in, and which of those runs `make check` has time for.

Entries are written as in skips.py.
"""

import collections
import functools
import os
import subprocess

import pytest

from guest import ARCH, CONFIGURATIONS, MAIN, PROFILES, ROOT, STAND_INS
from skips import matches

USUAL = ["6.12x1", "debugx1"]
EVERYWHERE = [*USUAL, "6.12x2", "6.1x2", "6.1x1"]
# These run all the tests of Linux 6.12 again, on a newer kernel and under a newer QEMU.
NEWER = ["latest", "trixie"]
# The precise guest takes over a minute to boot.
STRESS_ONLY = ["precise", "kcsan", *NEWER, "nopmux1", "debug-intel", "debug-intelx2",
               *(name for name, options in CONFIGURATIONS.items()
                 if "--profile" in options and name not in ("intel", "zen", "neoverse"))]
SLICES = 9

# These run in debugx1 at every commit, so that no slice leaves a kind of test out of that kernel.
ALWAYS_ON_DEBUG = [
    "access::case[memory/a_change_of_domain_*]",
    "access::case[strangers/a_stranger_cannot_be_armed_*]",
    "answers::a_recording_has_a_key_of_its_own",
    "applications::each_replay_gives_the_plain_output[xz]",
    "calibration::stepping_does_not_calibrate",
    "check::an_edit[inlined by clang]",
    "cli::then_kill",
    "cli_errors::program_that_hides_itself_runs_to_its_end",
    "cli_from::library_loaded_by_dlopen",
    "cli_outputs::program_that_is_attached_to",
    "cli_symbols::program_that_is_replaced_while_it_runs",
    "conformance::what_passes_plainly_*[go/context]",
    "cpu_pins::a_program_outlives_a_tool_that_is_killed",
    "doctor::a_sound_machine",
    "exactness::an_overflow_that_never_comes_*",
    "examples::the_scheduler_runs_a_threaded_program_in_turns",
    "explanation::both_sides_have_their_values_*[none]",
    "explore::a_wait_that_only_a_signal_could_end_is_a_deadlock[sigsuspend]",
    "explore_bounds::every_schedule_in_a_correct_function_passes[review-instructions]",
    "explore_losses::a_program_that_ignores_signals_ends_with_its_search[KILL]",
    "explore_verdicts::one_long_timeout_is_no_hang",
    "gdb::a_stop_keeps_the_order_of_waiters",
    "guest_cpus::each_cpu_is_online_with_a_local_apic",
    "hangs::a_patient_program_raises_no_alarm[interval_timer]",
    "hard_memory::a_remainder_that_cannot_be_written_is_a_fault",
    "harness::streams_and_status_come_back_apart",
    "ids::root_and_a_user_see_the_ids_of_the_file",
    "inputs::a_replay_reads_what_the_recording_read",
    "leaks::a_key_goes_to_no_fifo_of_another_user",
    "library::the_caller_is_left_as_it_was",
    "limits::case[*beyond_the_limit*]",
    "list::monitor_tells_the_story_of_each_budget",
    "long_runs::a_storm_of_signals[step]",
    "mix::known_counts",
    "outsiders::a_pipe_that_only_the_tree_has_opened_again_deadlocks_at_once",
    "positions::a_wrong_place_and_a_missing_branch_are_divergences",
    "races::a_witness_ends_with_both_threads_*[none]",
    "real_programs::an_unspent_budget_changes_no_output",
    "record::clocks_are_virtual",
    "replay::a_deadlock_names_who_waits_for_what",
    "rows::recvmmsg_*",
    "served::a_thread_that_is_halted_*[traced_child]",
    "shadows::each_arrival_is_a_stop[step]",
    "stat::every_repeat_reads_the_same_input",
    "thorough::the_clock",
    "throttle",
    "time::an_hour_passes_at_once_by_each_timeout_of_a_ring",
    "trace::one_thread_alone_and_then_the_program_goes_on",
    "waits::each_kind_of_mutex_has_a_holder",
]
# The main guest, and each profile's, runs one test in so many. The first entry that matches holds.
STRIDES = {
    # These are slow tests of the whole tool, most of whose logic other tests cover too.
    "x86_64": {
        SLICES: ["clocks", "explanation", "explore", "explore_losses", "explore_verdicts", "gdb",
                 "inputs"],
        3: ["access", "answers", "api::with_a_branch_counter", "calibration", "check", "cli",
            "cli_attach", "cli_from", "cli_outputs", "cli_symbols", "conformance", "cpu_pins",
            "doctor", "endurance", "examples", "explore_bounds", "gzip", "hangs", "ids", "list",
            "many_runs", "mix", "outsiders", "races", "record", "replay", "stat", "time", "trace",
            "waits"],
    },
    "arm64": {
        1: ["exclusives", "monitor", "shadows", "verdict", "cases::every_n_by_rearming"],
        3: ["api", "cases", "exactness", "hard_memory", "library", "long_runs", "mix", "stat",
            "trace"],
    },
}
# What arm64 does not list is the same C as on x86-64.
OTHER_STRIDE = {"x86_64": 1, "arm64": SLICES}
# A guest with two CPUs keeps all others waiting, so these take turns there too.
SLOW_WITH_TWO_CPUS = ["api::case", "faults", "record"]


def named_guests(node):
    if node.get_closest_marker("no_pmu"):
        return ["nopmu"]
    if marker := node.get_closest_marker("guests"):
        return list(marker.args)
    return EVERYWHERE if node.get_closest_marker("everywhere") else USUAL


def guests_of(node):
    """The guests of this architecture that stand for those named, or else its main one."""
    names = named_guests(node)
    if "6.12x1" in names or "6.12x2" in names:
        names = [*names, *NEWER, "debugx1"]
    if "debug" in names:
        names = [*names, "kcsan"]
    names = dict.fromkeys(STAND_INS.get(name, name) for name in names)
    return [name for name in names if name in CONFIGURATIONS] or [MAIN]


def guest_name(item):
    return item.callspec.params.get("configuration") if hasattr(item, "callspec") else None


def is_always_on_debug(item):
    return guest_name(item) == "debugx1" and any(matches(entry, item) for entry in ALWAYS_ON_DEBUG)


def is_asked_for(item):
    return (guest_name(item) != "debugx1" or "debugx1" in named_guests(item)
            or is_always_on_debug(item))


@functools.cache
def chosen_slice():
    """IBUDGET_SLICE, or else by the commit, so that each slice has its turn and can be repeated."""
    if chosen := os.environ.get("IBUDGET_SLICE"):
        if chosen not in (*map(str, range(SLICES)), "all"):
            raise pytest.UsageError(f"IBUDGET_SLICE is {chosen!r}; set it to all, or to a number "
                                    f"from 0 to {SLICES - 1}")
        return chosen
    # A release's archive has no commit.
    head = subprocess.run("git rev-parse --verify -q HEAD", shell=True, cwd=ROOT, text=True,
                          capture_output=True).stdout
    return str(int(head or "0", 16) % SLICES)


def series_of(item, whole):
    """The tests among which this one takes turns, and one in how many of them runs."""
    name = guest_name(item)
    if name == MAIN or (name in PROFILES and not matches("verdict", item)):
        strides = (stride for stride, entries in STRIDES[ARCH].items()
                   if any(matches(entry, item) for entry in entries))
        return (item.path, name), next(strides, OTHER_STRIDE[ARCH])
    if not name or is_always_on_debug(item) or matches("verdict", item):
        return None, 1
    if item.function not in whole and ARCH == "x86_64":
        is_slow = name in ("6.12x2", "debug") and any(
            matches(entry, item) for entry in SLOW_WITH_TWO_CPUS)
        return ((item.path, name), 3) if is_slow else (None, 1)
    return ((item.path, name), SLICES) if name.startswith("debug") else ((item.function, name), 3)


def for_check(items):
    whole = {item.function for item in items if guest_name(item) == MAIN}
    positions = collections.Counter()
    for item in items:
        series, stride = series_of(item, whole)
        group, place = divmod(positions[series, stride], stride)
        positions[series, stride] += 1
        # A different one of each group, so that the engines take turns.
        if chosen_slice() == "all" or (place - group - int(chosen_slice())) % stride == 0:
            yield item


def select(items, stress):
    items = list(filter(is_asked_for, items))
    return items if stress else list(for_check(items))
