# SPDX-License-Identifier: GPL-2.0
"""Schedules under gdb. docs/guide/debug.md describes the commands."""

import pathlib

PREFIX = pathlib.Path(__file__).resolve().parents[3]
TOOL = str(PREFIX / "bin/ibudget")
LIBRARY = str(PREFIX / "lib/libibudget.so.0")
