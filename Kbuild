# SPDX-License-Identifier: GPL-2.0

ccflags-y := -I$(src)/include -I$(src)/kmod
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

ibudget-sources := $(wildcard $(addprefix $(src)/kmod/,*.c */*.c arch/$(SRCARCH)/*.c))
ibudget-sources := $(filter-out $(src)/kmod/entry/trap_%,$(ibudget-sources))

obj-m += ibudget.o
ibudget-y := $(patsubst $(src)/%.c,%.o,$(sort $(ibudget-sources))) kmod/entry/trap_$(SRCARCH).o

ifdef CONFIG_KUNIT
-include $(src)/tests/kunit/Kbuild.include
endif
