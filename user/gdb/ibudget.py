# SPDX-License-Identifier: GPL-2.0
"""ibudget's gdb extension. Load it with `source`, and see `help ibudget`."""

import os
import sys

if "ibudget_gdb" not in sys.modules:
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    # Run as root, it would leave files that no package owns.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    from ibudget_gdb import commands
    sys.dont_write_bytecode = was_off
    del sys.path[0]
    commands.register()
