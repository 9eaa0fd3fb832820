# SPDX-License-Identifier: GPL-2.0
# The host-built parts of the test guest. docs/develop/guest.md describes it.

GUEST_CFLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -g $(WARNINGS) -Wno-unused-parameter

.PHONY: guest-tools
guest-tools: $(BUILD)/vm/relay

programs: $(BUILD)/programs/vpmu/selftest
ifeq ($(PROGRAM_ARCH),x86_64)
programs: $(BUILD)/programs/vpmu/exec
endif

$(BUILD)/vm/relay: tests/vm/guest/relay.c
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -static -s -o $@ $<

# Plugins run in QEMU, so those for every guest are built for the host.
PMU_PLUGINS := $(BUILD)/vm/pmu-x86_64.so $(BUILD)/vm/pmu-arm64.so
$(BUILD)/vm/pmu-x86_64.so: $(wildcard tests/vm/pmu/plugin/x86_64/*.[ch])
$(BUILD)/vm/pmu-arm64.so: $(wildcard tests/vm/pmu/plugin/arm64/*.[ch])
$(PMU_PLUGINS): $(wildcard tests/vm/pmu/plugin/*.[ch]) tests/vm/pmu/registers.h
$(BUILD)/vm/stale_code.so: tests/vm/qemu/stale_code.c
$(PMU_PLUGINS) $(BUILD)/vm/stale_code.so: tests/vm/qemu/qemu.c tests/vm/qemu/qemu.h
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -shared -fPIC -fvisibility=hidden -o $@ $(filter %.c,$^)

$(BUILD)/programs/vpmu/selftest: $(addprefix tests/vm/pmu/selftest/,selftest.c \
		$(PROGRAM_ARCH).S workloads.h workloads.inc) tests/programs/check.h
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -Itests/programs -static -Wl,--no-warn-rwx-segments -o $@ \
		$(filter %.c %.S,$^)

$(BUILD)/programs/vpmu/exec: tests/vm/pmu/selftest/exec.S
	@mkdir -p $(@D)
	$(CC) -nostdlib -static -Wl,-z,noexecstack -o $@ $<

$(BUILD)/demo/app: tests/vm/demo/app.c
	@mkdir -p $(@D)
	$(CC) -O1 -g $(WARNINGS) -o $@ $<

.PHONY: demo
demo:
	@scripts/install-deps build guest
	@$(MAKE) -s $(BUILD)/demo/app
	@cd $(BUILD)/demo && "$(CURDIR)/tests/vm/run" -- "$(CURDIR)/tests/vm/demo/show"
