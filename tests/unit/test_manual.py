# SPDX-License-Identifier: GPL-2.0
"""The manual: its links, its agreement with the tool and the headers, and its man pages."""

import os
import re
import subprocess

import pytest

from guest import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MAN_PAGES = ["ibudget.1", "libibudget.3", "ibudget.4", "ibudget-schedule.5"]
OPTION = r"--[a-z][a-z-]*"
CODE_BLOCK = re.compile(r"^```.*?^```$", re.M | re.S)


def output(*command):
    return subprocess.check_output(command, text=True)


def reference(name):
    return (ROOT / f"docs/reference/{name}.md").read_text()


def section(text, heading):
    """What is under that heading, up to the next of its level or a higher one."""
    level = heading.index(" ")
    return re.split(rf"\n#{{1,{level}}} ", text.split(f"\n{heading}\n")[1])[0]


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^):]*)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_resolves(page):
    assert [f"{os.path.relpath(path, ROOT)}#{anchor}" for path, anchor in links(page)
            if not path.exists() or (anchor and anchor not in anchors(path))] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert others
    assert set(others) - {path for path, _ in links(readme)} == set()


@pytest.fixture(scope="module")
def options_of():
    """The options in each command's help. The tool's first command goes by --after."""
    def help_of(*command):
        return output(BUILD / "bin/ibudget", *command, "--help")

    commands = re.findall(r"^  ibudget ([a-z][a-z-]*)", help_of(), re.M)
    assert {"stat", "explore", "gdb-script"} <= set(commands)
    helps = {"--after": help_of()} | {command: help_of(command) for command in commands}
    return {command: set(re.findall(rf"^ +(?:-., )?({OPTION})", text, re.M))
            for command, text in helps.items()}


def test_each_option_is_under_its_command_or_among_the_common_ones(options_of):
    page = reference("commands")
    assert set(re.findall(r"^### ibudget (.*)", page, re.M)) == set(options_of)
    for command, options in options_of.items():
        text = section(page, f"### ibudget {command}") + section(page, "## Common options")
        assert "--help" in options
        assert options - set(re.findall(f"`({OPTION})", text)) == set(), command


def test_the_reference_has_no_option_that_the_tool_lacks(options_of):
    cells = "".join(re.findall(r"^\|[^|]*", reference("commands"), re.M))
    assert set(re.findall(OPTION, cells)) - set().union(*options_of.values()) == set()


def prototypes(code):
    return {re.sub(r"\s+", "", prototype) for prototype in re.findall(
        r"^(?:int|void|bool|const)\b[\w\s*]*ibudget_\w+\([^)]*\);", code, re.M)}


def test_each_function_has_a_heading_and_the_prototype_of_the_header():
    page = reference("library")
    symbols = output("nm", "--dynamic", "--defined-only", BUILD / "lib/libibudget.so")
    exports = set(re.findall(r"ibudget_\w+", symbols))
    headings = "\n".join(re.findall(r"^### .*", page, re.M))
    assert set(re.findall(r"ibudget_\w+", headings)) == exports
    declared = prototypes((ROOT / "include/ibudget.h").read_text())
    assert len(declared) == len(exports)
    assert prototypes(page) == declared


def test_the_abi_page_has_the_names_of_the_header():
    header = (ROOT / "include/linux/ibudget.h").read_text()
    defined = set(re.findall(r"^(?:#define |\t)(IBUDGET_\w+)", header, re.M))
    ioctls = set(re.findall(r"(IBUDGET_\w+) _IO", header))
    choices = {name for name in defined if re.match(r"IBUDGET_(F|E|C|EVENT|CALL|RULE)_", name)}
    named = set(re.findall(r"IBUDGET_\w+", reference("abi")))
    assert ioctls and choices
    assert (ioctls | choices) - named == set()
    assert named - defined == set()


@pytest.fixture(scope="module")
def man(tmp_path_factory):
    build = tmp_path_factory.mktemp("build")
    output("make", "-s", "-C", ROOT, "man", f"BUILD={build}")
    return build / "man"


@pytest.mark.parametrize("page", MAN_PAGES)
def test_a_man_page_formats_with_no_warning(man, page):
    for device in "utf8", "ps":
        done = subprocess.run(["groff", "-man", "-t", "-ww", "-z", f"-T{device}", man / page],
                              capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("page", MAN_PAGES)
def test_a_man_page_begins_as_whatis_expects_and_has_no_markdown_left(man, page):
    roff = (man / page).read_text()
    name = page.rpartition(".")[0].replace("-", r"\-")
    assert f"\n.SH NAME\n{name} \\- " in roff
    assert re.findall(r"^\.SH (.*)", roff, re.M)[:3] == ["NAME", "SYNOPSIS", "DESCRIPTION"]
    assert re.findall(r"\]\(|\*\*[a-z]+\*\*|`|\\\(ga|^[|:]", roff, re.M) == []


def test_underscores_are_not_taken_for_emphasis(man):
    roff = (man / "libibudget.3").read_text()
    assert re.findall(r"^\.SS (.*)", roff, re.M) == re.findall(
        r"^### (.*)", reference("library"), re.M)


def test_each_option_can_be_pasted_from_the_man_page(man, options_of):
    """That takes minus signs, since roff may print a plain - as a hyphen."""
    roff = (man / "ibudget.1").read_text()
    assert [option for option in set().union(*options_of.values())
            if option.replace("-", r"\-") not in roff] == []
