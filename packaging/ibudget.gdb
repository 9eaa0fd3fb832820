# SPDX-License-Identifier: GPL-2.0
# The extension puts every run under a schedule, so gdb loads it only when asked.
define ibudget-enable
  source @PREFIX@/share/ibudget/ibudget.py
end
document ibudget-enable
Load ibudget's commands, and run programs under a schedule from now on.
end
