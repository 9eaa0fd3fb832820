# SPDX-License-Identifier: GPL-2.0
# Each directory's rules.mk holds its targets. Everything built goes under $(BUILD).

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all clean

all:

clean:
	rm -rf $(BUILD)

include user/rules.mk $(filter-out user/rules.mk,$(sort $(wildcard */rules.mk */*/rules.mk)))
