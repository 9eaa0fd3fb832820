# SPDX-License-Identifier: GPL-2.0
"""ibudget mix, against known counts; and its samples against its exact counts."""

import collections
import re
import subprocess

import pytest

import arch
import cli
import counting
from counting import workers, workers_counts, workers_loop
from guest import program

pytestmark = pytest.mark.guests(cli.ONE_GUEST)
MIXTURE = program("count/mixture")
GZIP = ["--clean-env", "--", *counting.GZIP]


def mix(guest, *arguments, **options):
    return counting.report(guest, "mix", *arguments, **options)


def counts(report):
    assert sum(row["count"] for row in report["rows"]) == report["instructions"]
    return {row["name"]: row["count"] for row in report["rows"]}


def known_counts(grouping):
    """From the comments of mixture.S."""
    totals, symbol = collections.Counter(), None
    for line in (arch.SOURCES / "count/mixture.S").read_text().splitlines():
        if match := re.search(r"\.type (\w+)", line):
            symbol = match[1]
        if match := re.search(r"/\* (\d+) (\S+) (\S+) \*/", line):
            names = {"mnemonic": match[2], "category": match[3], "symbol": symbol}
            totals[names[grouping]] += int(match[1])
    return totals


@pytest.mark.parametrize("grouping", ["mnemonic", "category", "symbol"])
def test_known_counts(guest, grouping):
    report = mix(guest, "--by", grouping, "--", MIXTURE)
    assert counts(report) == known_counts(grouping)
    assert report["exact"] and not report["sampled"]


def test_each_thread_and_a_window(guest):
    report = mix(guest, "--per-thread", "--", *workers(4))
    assert [thread["instructions"] for thread in report["threads"]] == workers_counts(4)
    first, *others = map(counts, report["threads"])
    assert first.keys().isdisjoint(arch.WORKERS_LOOP)
    for found, looped in zip([*others, counts(report)], [2000, 4000, 6000, 12000], strict=True):
        assert found.items() >= workers_loop(looped).items()
    window = mix(guest, "--skip", "1500", "--count", "400", "--", *workers(4))
    assert counts(window) == workers_loop(1200)


def test_bars_are_for_a_terminal(guest):
    shown = guest.check([program("cli/terminal"), "never", "ibudget", "mix", MIXTURE]).splitlines()
    piped = guest.run(["ibudget", "mix", MIXTURE]).stderr.splitlines()
    assert [line.rstrip("# ") for line in shown] == piped
    known = known_counts("mnemonic")
    for line in shown[2:]:
        name, count = line.split()[:2]
        assert int(count) == known[name]
        assert abs(line.count("#") - 24 * known[name] / max(known.values())) <= 0.5


def test_sampled_shares_of_gzip_are_within_their_intervals(guest, scale):
    command = [*scale(["--count", "1M"], []), *GZIP]
    for grouping in scale(["mnemonic"], ["mnemonic", "category", "symbol"]):
        exact = mix(guest, "--by", grouping, *command)
        shares = {name: count / exact["instructions"] for name, count in counts(exact).items()}
        estimates = []
        for seed in range(scale(2, 15)):
            report = mix(guest, "--by", grouping, "--sample", "--seed", seed, *command)
            assert report["sampled"] and report["exact"]
            assert report["instructions"] == exact["instructions"] > 100 * report["stepped"]
            assert [row for row in report["rows"]
                    if not row["low"] <= shares[row["name"]] <= row["high"]] == []
            assert {name for name, share in shares.items() if share > 0.1} <= set(counts(report))
            estimates.append(counts(report))
        assert estimates[0] != estimates[1]


def test_samples_weigh_early_and_late_instructions_alike(guest):
    """Nine tenths of phases.S come last, where the samples are furthest apart."""
    report = mix(guest, "--by", "symbol", "--sample", program("count/phases"))
    rows = {row["name"]: row for row in report["rows"]}
    assert report["instructions"] == 20_000_005
    assert rows["late"]["low"] < 0.9 < rows["late"]["high"] < rows["late"]["low"] + 0.2
    assert abs(rows["late"]["share"] - 0.9) < 0.02


def test_a_period_of_one_burst_samples_everything(guest):
    assert counts(mix(guest, "--sample", "--period", "128", MIXTURE)) == known_counts("mnemonic")


def test_samples_keep_to_the_window_of_each_thread(guest):
    report = mix(guest, "--sample", "--per-thread", "--skip", "1500", "--count", "400", "--",
                 *workers(4))
    assert [counts(thread) for thread in report["threads"]] == [workers_loop(400)] * 3


def test_late_samples_are_never_called_exact(guest):
    with guest.pmu(skid=300):
        result = guest.run(["ibudget", "mix", "--sample", "--period", "5M", "--margin", "0",
                            "--strict", program("count/phases")])
    assert result.status == 125
    assert "came late" in result.stderr and "20,000,005 instructions (not exact)" in result.stderr
    assert result.stderr.splitlines()[3].endswith(" 0.0 to 100.0%")


def test_the_margin_of_samples_follows_the_skid(guest):
    with guest.pmu(**arch.uneven_skid(1000, 500)):
        report = mix(guest, "--sample", "--by", "symbol", "--count", "5M", program("count/phases"))
    assert report["exact"] and 0 < report["late"] < 0.001
    assert abs(counts(report)["late"] - 3_000_000) < 200_000


def test_odd_names_stay_text(guest, scratch):
    path = scratch / counting.ODD
    subprocess.run([arch.OBJCOPY, f"--redefine-sym=floats={counting.ODD}", MIXTURE, path],
                   check=True)
    text = guest.run(["ibudget", "mix", "--by", "symbol", "--per-thread", path]).stderr
    counting.assert_is_text(text)
    assert f"T1 ({counting.ODD_AS_TEXT}): " in text and f"\n{counting.ODD_AS_TEXT} " in text
    [thread] = mix(guest, "--by", "symbol", "--per-thread", path)["threads"]
    assert thread["command"] == counting.ODD_IN_JSON and counting.ODD_IN_JSON in counts(thread)
