# SPDX-License-Identifier: GPL-2.0
"""Every test that cannot run on one architecture, by its reason. The manual lists them too.

An entry is `FILE`, `FILE::TEST` or `FILE::TEST[PARAMETER]`, less the `test_` and the `.py`, and may
have `*` in it. A parameter matches if it is one of the test's.
"""

import fnmatch
import re

from guest import ARCH

SKIPS = {
    "x86_64": {
        "only arm64 has exclusives": ["exclusives", "monitor"],
        "the emulated x86 PMU counts no kernel instructions": [
            "stat::kernel_instructions_are_counted"],
        "QEMU 7.2 hangs on a step that hits a watchpoint, with no module loaded": [
            "cases::a_watchpoint_hit_during_a_step"],
    },
    "arm64": {
        "about x86 instructions": [
            "access::case*[abi/*]",
            "cases::rep_with_every_debug_register_taken",
            "cases::32_bit_code_is_refused_and_runs_on[far_jump]",
            "cases::32_bit_code_is_found_at_a_context_switch",
            "cli::a_long_run_of_emulated_instructions_is_stepped",
            "exactness::the_handler_of_an_aborted_rseq_*",
            "shadows::on_the_handler_of_an_aborted_rseq",
            "shadows::behind_a_call_of_the_vsyscall_page",
            "guest_cpus::a_static_key_flips_under_a_busy_scheduler"],
        "about the emulated x86 PMU": [
            "vpmu",
            "stat::kernel_instructions_have_a_column_only_where_they_can_be_counted"],
        "needs a fault that only the emulated x86 PMU can stage": [
            "api::a_counter_that_a_hypervisor_has_stopped_is_lost",
            "api::a_hypervisor_need_not_trap_behind_cpuid",
            "api::an_evicted_branch_counter_is_lost",
            "api::speclockmap_*",
            "calibration::a_counter_that_has_changed_is_calibrated_again",
            "calibration::an_uncorrectable_counter_gives_a_bound_and_stepping_stays_exact",
            "calibration::a_program_is_kept_on_the_big_cores",
            "calibration::an_attached_thread_gets_its_cores_back",
            "doctor::an_uncorrectable_counter_in_words",
            "calibration::speclockmap_*",
            "clocks::an_overshoot_*",
            "clocks::a_program_that_has_written_a_file_*",
            "calibration::a_bound_holds_*",
            "library::an_uncorrectable_counter_*",
            "doctor::speclockmap",
            "doctor::a_miscount_*",
            "doctor::arm_cores_are_chosen_*",
            "doctor::counters_that_are_taken_or_on_other_cores",
            "doctor::each_family_has_its_own_models_and_margin",
            *(f"faults::matrix*[{row}]" for row in (
                "lost_overflows*", "period_limits", "throttle_outrun", "small_cores", "rival",
                "overcount*", "far_branches*", "uncorrectable*", "speclockmap")),
            "exactness::far_*",
            "throttle",
            "exactness::speclockmap_*",
            "faults::each_model_holds_through_awkward_instructions[amd-*]",
            "faults::a_traced_call_numbered_minus_one_is_flagged_under_far_branches",
            "gzip::the_counter_stops_with_the_registers_of_stepping[amd-*]",
            "record::an_overcount_is_corrected_or_stepped_around",
            "record::an_inexact_counter_*"],
        "needs 2 CPUs with a counter": [
            "cli::a_counter_that_is_taken_away_is_reported",
            "long_runs::migration_*"],
        "the guest's CPU has no protection keys": ["hard_memory::a_hidden_timeout_*[keyed]",
                                                   "hard_memory::the_default_protection_key_*",
                                                   "hard_memory::case[*protection_key*]"],
        "the guest has none of these programs": ["applications", "conformance", "races::xz_*"],
        "the guest has no compiler": [
            "examples::the_tutorial",
            "races::*[rust_*]",
            "races::thread_sanitizer_*",
            "races::other_builds_*",
            "races::a_source_that_has_changed_*"],
        "needs the debug kernel": [
            "kunit",
            "fuzz::a_slice",
            "fuzz::a_quarter_of_100000_ioctls"],
    },
}


def matches(entry, item):
    file, test, parameter = re.fullmatch(r"(\w+)(?:::([\w*]+)(?:\[(.+)\])?)?", entry).groups()
    values = item.callspec.params.values() if hasattr(item, "callspec") else []
    return (item.path.name == f"test_{file}.py"
            and fnmatch.fnmatchcase(item.originalname, f"test_{test or '*'}")
            and (not parameter or bool(fnmatch.filter(map(str, values), parameter))))


def reason_to_skip(item):
    return next((reason for reason, entries in SKIPS[ARCH].items()
                 if any(matches(entry, item) for entry in entries)), None)
