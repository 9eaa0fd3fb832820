# SPDX-License-Identifier: GPL-2.0
# The gdb extension, laid out beside the tool as it is once installed.

EXTENSION := $(patsubst user/gdb/%,$(BUILD)/share/ibudget/%, \
	$(wildcard user/gdb/*.py user/gdb/*/*.py))

tool: $(EXTENSION)

$(BUILD)/share/ibudget/%.py: user/gdb/%.py
	install -D -m 644 $< $@
