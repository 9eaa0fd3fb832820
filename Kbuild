# SPDX-License-Identifier: GPL-2.0

ccflags-y := -I$(src)/include -I$(src)/kmod -I$(src)/kmod/arch/$(SRCARCH)
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

ibudget-arch-x86 := code insn regs step
ibudget-arch-arm64 := exclusive regs step trap

obj-m += ibudget.o
ibudget-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/kmod/*.c)))
ibudget-y += $(patsubst %,kmod/arch/$(SRCARCH)/%.o,$(ibudget-arch-$(SRCARCH)))

ifdef CONFIG_KUNIT
-include $(src)/tests/kunit/Kbuild.include
endif
