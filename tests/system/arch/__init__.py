# SPDX-License-Identifier: GPL-2.0
"""What the tests know about the architecture under test. Each module has the same names."""

from guest import ARCH

if ARCH == "arm64":
    from .arm64 import *  # noqa: F401, F403
else:
    from .x86_64 import *  # noqa: F401, F403
