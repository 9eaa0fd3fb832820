# SPDX-License-Identifier: GPL-2.0
# The simulated target and its tests. docs/develop/simulator.md describes them.

SIM_OBJECTS := $(patsubst %.c,$(BUILD)/sanitized/%.o, \
	$(filter-out %/many_runs.c,$(wildcard tests/sim/*.c)))
sim_address = $(shell sed -n 's/^\#define $1_ADDRESS //p' tests/sim/layout.h)

unit-programs: $(BUILD)/sim/sim $(BUILD)/sim/puppet

$(BUILD)/sim/sim: $(SIM_OBJECTS) $(BUILD)/sanitized/parts.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -Wl,--wrap=syscall_of,--wrap=worker_work -o $@ $^ $(UNIT_LIBS) -lcmocka

$(BUILD)/sim/puppet: tests/sim/puppet.S tests/sim/layout.h
	@mkdir -p $(@D)
	$(CC) -nostdlib -static -Wl,-z,noexecstack,--build-id -o $@ $< \
		-Wl,--section-start=.model=$(call sim_address,CODE) \
		-Wl,--section-start=.cells=$(call sim_address,DATA)

-include $(SIM_OBJECTS:.o=.d)

# This one runs in a guest of either architecture, on the real library.
programs: $(BUILD)/programs/many_runs

$(BUILD)/programs/many_runs: $(addprefix tests/sim/,many_runs.c census.c drive.c mishaps.c) \
		$(wildcard tests/sim/*.h) $(BUILD)/user/parts.a
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -o $@ $(filter-out %.h,$^) $(UNIT_LIBS)
