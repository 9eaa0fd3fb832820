# SPDX-License-Identifier: GPL-2.0
"""The check of layers, on a small tree in which one fault at a time is planted."""

import subprocess

import pytest

from guest import ROOT

SOUND = {
    "LAYERS": "0 low/ below\n1 high/ above\n1 beside/ too\nsymbol exit high\ntext SYS_ low\n",
    "low/a.h": "int a(void);\n",
    "low/a.c": '#include "low/a.h"\nint a(void) { return 1; }\n',
    "low/b.h": "int b(void);\n",
    "low/b.c": '#include "low/a.h"\nint b(void) { return a(); }\n',
    "low/c.h": "int c(void);\n",
    "low/c.c": '#include "low/b.h"\nint c(void) { return b(); }\n',
    "high/top.h": "void top(void);\n",
    "high/top.c": '#include <stdlib.h>\n#include "low/c.h"\nvoid top(void) { exit(c()); }\n',
    "beside/other.c": "int other;\n",
}
# What is added to which file, and what the check must say.
FAULTS = {
    "circle_of_includes": ({"low/a.c": '#include "low/c.h"\n'},
                           ["a circle: ", "low/a includes low/c.h", "low/c includes low/b.h"]),
    "circle_of_symbols": ({"low/a.c": "int c(void);\nint back(void) { return c(); }\n"},
                          ["a circle: ", "low/a uses c", "low/b includes low/a.h"]),
    "include_upwards": ({"low/c.h": '#include "high/top.h"\n'},
                        ["low/c includes high/top.h, but high is on level 1 and low on level 0"]),
    "symbol_upwards": ({"low/c.c": "extern int other;\nint *up = &other;\n"},
                       ["low/c uses other, but beside is on level 1 and low on level 0"]),
    "symbol_sideways": ({"high/top.c": "extern int other;\nint *across = &other;\n"},
                        ["high/top uses other, but beside is on level 1 and high on level 1"]),
    "exit_below": ({"low/a.c": "#include <stdlib.h>\nvoid die(void) { exit(1); }\n"},
                   ["low/a.c uses exit, which belongs in high"]),
    "fenced_text": ({"high/top.c": "/* SYS_read */\n"},
                    ["high/top.c has SYS_, which belongs in low"]),
    "crowded_folder": ({f"low/{n}.c": f"int n{n};\n" for n in range(18)},
                       ["low has 21 sources, and may have 20"]),
    "unlisted_folder": ({"stray/x.c": "int x;\n"}, ["stray/x.c is in no folder of LAYERS"]),
}


def check(tmp_path, additions, unbuilt=()):
    tree, objects = tmp_path / "tree", tmp_path / "objects"
    files = {name: SOUND.get(name, "") + additions.get(name, "") for name in SOUND | additions}
    for name, text in files.items():
        for root in tree, objects:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    for name in files:
        if name.endswith(".c") and name not in unbuilt:
            subprocess.run(["cc", "-I.", "-c", "-o", (objects / name).with_suffix(".o"), name],
                           cwd=tree, check=True)
    return subprocess.run([ROOT / "scripts/check-layers", tree, objects], text=True,
                          capture_output=True)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, {})
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_named(tmp_path, fault):
    additions, words = FAULTS[fault]
    result = check(tmp_path, additions)
    assert (result.returncode, result.stderr) == (1, "")
    assert [word for word in words if word not in result.stdout] == [], result.stdout


def test_a_source_with_no_object_does_not_pass_unread(tmp_path):
    result = check(tmp_path, {}, unbuilt=["low/b.c"])
    assert result.returncode == 1 and "low/b.c has no object" in result.stdout
