# SPDX-License-Identifier: GPL-2.0
"""Runs each cmocka test of the simulated target in a process of its own."""

import os
import pathlib
import re
import subprocess

import pytest

from guest import BUILD

TESTS = [name for path in sorted(pathlib.Path(__file__).parent.glob("test_*.c"))
         for name in re.findall(r"cmocka_unit_test\(\s*(\w+)\)", path.read_text())]


@pytest.mark.parametrize("name", TESTS)
def test_sim(request, tmp_path, name):
    stress = {"SIM_STRESS": "1"} if request.config.getoption("stress") else {}
    result = subprocess.run([BUILD / "sim/sim", name], cwd=tmp_path, text=True, timeout=300,
                            env={**os.environ, "G_SLICE": "always-malloc", **stress},
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    assert result.returncode == 0 and f"[       OK ] {name}\n" in result.stdout, result.stdout
