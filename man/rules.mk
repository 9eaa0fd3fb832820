# SPDX-License-Identifier: GPL-2.0
# make man: the man pages, from the pages of docs/reference.

MAN_PAGES := ibudget.1 libibudget.3 ibudget.4 ibudget-schedule.5
# Each gets a page in section 3 that leads to the library's.
MAN_FUNCTIONS = $(shell sed -n '/^\#\#\# ibudget_/s/[\#,]//gp' docs/reference/library.md)

reference = $(patsubst %,docs/reference/%.md,$1)
$(BUILD)/man/ibudget.1: $(call reference,commands locations exit-status)
$(BUILD)/man/libibudget.3: $(call reference,library)
$(BUILD)/man/ibudget.4: $(call reference,abi)
$(BUILD)/man/ibudget-schedule.5: $(call reference,schedule-format)

.PHONY: man
all: man
man: $(MAN_PAGES:%=$(BUILD)/man/%) $(BUILD)/man/function.3

$(MAN_PAGES:%=$(BUILD)/man/%): man/generate man/prepare.awk
	@mkdir -p $(@D)
	man/generate $(@F) $(filter %.md,$^) >$@

$(BUILD)/man/function.3:
	@mkdir -p $(@D)
	echo '.so man3/libibudget.3' >$@
