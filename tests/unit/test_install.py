# SPDX-License-Identifier: GPL-2.0
"""make install into a directory, and what it puts there. tests/install has a whole system's."""

import os
import re
import subprocess

import pytest

from guest import BUILD, ROOT


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def make(target, destination, prefix="/opt/ib"):
    output("make", "-s", "-C", ROOT, target, f"DESTDIR={destination}", f"PREFIX={prefix}")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    destination = tmp_path_factory.mktemp("root")
    make("install", destination)
    return destination


def test_the_tool_finds_its_library_and_extension(root):
    script = output(root / "opt/ib/bin/ibudget", "gdb-script")
    assert script == f"{root}/opt/ib/share/ibudget/ibudget.py\n"
    assert "ibudget stepi" in output("gdb", "-nx", "-batch", "-ex", f"source {script.strip()}",
                                     "-ex", "help ibudget")


@pytest.mark.parametrize("example", ["budget", "scheduler"])
def test_an_example_builds_with_pkg_config(root, tmp_path, example):
    flags = output("pkg-config", "--cflags", "--libs", "ibudget", env=os.environ | {
        "PKG_CONFIG_PATH": f"{root}/opt/ib/lib/pkgconfig", "PKG_CONFIG_SYSROOT_DIR": root})
    output("cc", "-o", tmp_path / example, root / f"opt/ib/share/doc/ibudget/examples/{example}.c",
           *flags.split())
    assert "[libibudget.so.0]" in output("readelf", "--dynamic", tmp_path / example)


def test_an_odd_prefix_stays_text(tmp_path):
    make("install", tmp_path, "/R&D|it's")
    assert "\nprefix=/R&D|it's\n" in (tmp_path / "R&D|it's/lib/pkgconfig/ibudget.pc").read_text()


def test_uninstall_leaves_no_file(tmp_path):
    make("install", tmp_path / "a b")
    assert (tmp_path / "a b/opt/ib/bin/ibudget").exists()
    make("uninstall", tmp_path / "a b")
    assert output("find", tmp_path, "!", "-type", "d") == ""


def test_the_whole_manual_is_installed(root):
    def pages(directory):
        return {path.relative_to(directory) for path in directory.rglob("*.md")}

    assert pages(root / "opt/ib/share/doc/ibudget/docs") == pages(ROOT / "docs") != set()


def test_each_man_page_is_in_its_section_and_each_function_has_one(root):
    man = root / "opt/ib/share/man"
    exports = output("nm", "--dynamic", "--defined-only", root / "opt/ib/lib/libibudget.so")
    links = {f"man3/{name}.3" for name in re.findall(r"ibudget_\w+", exports)}
    assert {str(path.relative_to(man)) for path in man.glob("*/*")} == links | {
        "man1/ibudget.1", "man3/libibudget.3", "man4/ibudget.4", "man5/ibudget-schedule.5"}
    assert {(man / link).read_text() for link in links} == {".so man3/libibudget.3\n"}


@pytest.mark.parametrize("line, choices", [
    ("re", "record replay"), ("--af", "--after"), ("stat --per", "--per-thread --per-cpu"),
    ("record --p", ""), ("--then s", "stop"), ("trace --then ", "continue kill"),
    ("replay bug", "")])
def test_completion(line, choices):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ibudget "$1"; '
              'printf "%s\\n" "${COMPREPLY[@]}"')
    found = output("bash", "-c", script, ROOT / "packaging/completion.bash", BUILD / "bin/ibudget",
                   *line.split(" "))
    assert set(found.split()) == set(choices.split())
