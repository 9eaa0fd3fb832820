# SPDX-License-Identifier: GPL-2.0
"""tests/vm/run as its callers see it. Each test that gets as far boots a guest of its own."""

import random
import subprocess

import pytest

from runner import kernels, modules
from runner.host import BUILD, VM
from runner.machines import MACHINES

RUN = [VM / "run", "--no-module", "--cpus", "1"]


def run(*arguments, **options):
    return subprocess.run([*RUN, *arguments], capture_output=True,
                          **{"input": b""} | options)


def test_streams_arguments_and_status_come_through(tmp_path):
    data = random.Random(1).randbytes(3_000_000)
    word = "it's \"$HOME\"\n`id` \\ é"
    script = 'sleep 1000 & cat; printf %s "$1" >/dev/stderr; exit 42'
    result = run("--", "sh", "-c", script, "sh", word, input=data, cwd=tmp_path)
    assert (result.returncode, result.stderr.decode()[-len(word):]) == (42, word)
    assert result.stdout == data


def test_only_the_callers_directory_is_shared_and_it_is_live(tmp_path):
    shared = tmp_path / "a b,c'd"
    shared.mkdir()
    script = """cat note; echo guest >reply; echo guest >../outside; echo ready
                read line; cat note ../outside; echo $line; kill -SEGV $$"""
    (shared / "note").write_text("first\n")
    with subprocess.Popen([*RUN, "--", "sh", "-c", script], cwd=shared, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as guest:
        assert [guest.stdout.readline(), guest.stdout.readline()] == ["first\n", "ready\n"]
        assert (shared / "reply").read_text() == "guest\n"
        (shared / "note").write_text("the second\n")
        assert guest.communicate("go\n")[0] == "the second\nguest\ngo\n"
    assert guest.returncode == 128 + 11
    assert not (tmp_path / "outside").exists()


@pytest.mark.stress
def test_a_precise_guest_has_a_skid_of_one():
    result = run("--precise", "--", BUILD / "programs/vpmu/selftest", "sample", "2600", "1001")
    assert result.stdout.split() == [b"%d" % (1001 * n + 1) for n in range(1, 6)], result.stderr


def test_a_hang_fails_the_run():
    result = run("--timeout", "8", "--", "sleep", "1000")
    assert result.returncode == 125 and b"the guest hung" in result.stderr


@pytest.mark.parametrize("kernel, fault, shown", [
    ("6.12", "warn", b"faulty_init"),
    ("6.12", "pin", b"failed to unload ibudget.ko"),
    pytest.param("debug", "leak", b"unreferenced object", marks=pytest.mark.stress),
])
def test_a_faulty_module_fails_the_run(kernel, fault, shown):
    [module] = modules.build(kernels.get(kernel, MACHINES["x86_64"]), VM / "faulty",
                             ["Kbuild", "faulty.c"], BUILD / "vm/faulty" / kernel, sparse=False)
    result = run("--kernel", kernel, "--", "/run/ibudget/busybox", "insmod", module, f"{fault}=1")
    assert result.returncode == 125 and shown in result.stderr, result.stderr.decode()
    assert not result.stdout


@pytest.mark.parametrize("arguments, cause", [
    ([], b"give either a command"),
    (["--cpus", "0", "--", "true"], b"from 1 to 8"),
    (["--skid", "many", "--", "true"], b"'many' is not a whole number"),
    (["--kernel", "5.4", "--", "true"], b"invalid choice"),
    (["--no-pmu", "--skid", "1", "--", "true"], b"need the counter"),
    (["--profile", "cloud-no-pmu", "--skid", "1", "--", "true"], b"need the counter"),
    (["--profile", "neoverse", "--arch", "x86_64", "--", "true"], b"is for arm64"),
    (["--profile", "intel-hybrid", "--", "true"], b"needs 2 CPUs"),
])
def test_bad_arguments_get_one_line(arguments, cause):
    result = run(*arguments)
    assert result.returncode == 125 and cause in result.stderr
    assert result.stderr.count(b"\n") == 1
