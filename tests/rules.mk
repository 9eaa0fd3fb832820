# SPDX-License-Identifier: GPL-2.0
# Test programs, and the check and stress targets. docs/develop/testing.md describes them.

PROGRAM_ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
sources_under = $(wildcard $(foreach type,c cc S,$1/*.$(type) $1/*/*.$(type)))
PROGRAM_SOURCES := $(call sources_under,tests/programs/$(PROGRAM_ARCH)) \
	$(filter-out tests/programs/x86_64/% tests/programs/aarch64/%, \
		$(call sources_under,tests/programs))
PROGRAM_HEADERS := $(wildcard tests/programs/*.h tests/programs/*/*.h \
	tests/programs/$(PROGRAM_ARCH)/*.inc include/*.h include/linux/*.h)
PROGRAM_CPPFLAGS := -D_GNU_SOURCE -Iinclude -Itests/programs -Itests/programs/$(PROGRAM_ARCH)

program_of = $(patsubst tests/programs/%,$(BUILD)/programs/%, \
	$(basename $(subst /$(PROGRAM_ARCH)/,/,$1)))
program_driver.c = $(CC) -O1 -pthread
program_driver.cc = $(CXX) -O1 -pthread
program_driver.S = $(CC) -nostdlib -static -Wl,-z,noexecstack
# What follows "BUILD:" in a comment of the source comes last, so it overrides the defaults.
program_flags = $(shell sed -n 's|^[ /*\#]*BUILD: \([^*]*\).*|\1|p' $1)

define program_rule
$(call program_of,$1): $1 $(PROGRAM_HEADERS)
	@mkdir -p $$(@D)
	$$(program_driver$(suffix $1)) -g $(WARNINGS) $(PROGRAM_CPPFLAGS) -o $$@ $$< \
		$$(PROGRAM_LDFLAGS) $$(call program_flags,$$<)
endef
$(foreach source,$(PROGRAM_SOURCES),$(eval $(call program_rule,$(source))))

LIBRARY_PROGRAMS := $(call program_of,$(shell grep -l 'BUILD:.* -libudget' $(PROGRAM_SOURCES)))
$(LIBRARY_PROGRAMS): PROGRAM_LDFLAGS = -L$(BUILD)/lib -Wl,-rpath,$(abspath $(BUILD)/lib)
$(LIBRARY_PROGRAMS): | $(BUILD)/lib/libibudget.so

$(BUILD)/programs/examples/%: examples/%.c $(PROGRAM_HEADERS) | $(BUILD)/lib/libibudget.so
	@mkdir -p $(@D)
	$(CC) -O1 -g $(WARNINGS) -Wno-unused-parameter -Iinclude -o $@ $< -L$(BUILD)/lib \
		-Wl,-rpath,$(abspath $(BUILD)/lib) -libudget

programs: $(BUILD)/programs/examples/budget $(BUILD)/programs/examples/scheduler

# A file that is all data, for which the linker is of no use.
$(BUILD)/programs/%: tests/programs/$(PROGRAM_ARCH)/%.image
	@mkdir -p $(@D)
	$(CC) -c -x assembler-with-cpp -o $@ $<
	$$($(CC) -print-prog-name=objcopy) -O binary $@
	chmod +x $@

.PHONY: programs
programs: $(call program_of,$(PROGRAM_SOURCES) $(wildcard tests/programs/$(PROGRAM_ARCH)/*.image))

# These are left out of `programs`, since only `make stress` installs their compilers.
$(BUILD)/programs/applications/%: tests/programs/applications/%.go
	@mkdir -p $(@D)
	$(GO) build -buildvcs=false -o $@ $<

$(BUILD)/programs/applications/%.class: tests/programs/applications/%.java
	javac -d $(@D) $<

.PHONY: application-programs
application-programs: $(addprefix $(BUILD)/programs/applications/,asan tsan channels Pool.class)

# The makefiles ask the compiler questions as they are read, so a second make does the building.
.PHONY: check check-host check-faults stress test-build unit-programs cross-unit-programs
check stress:
	scripts/install-deps build guest debug-kernel check arm64 conformance \
		$(if $(filter stress,$@),applications)
	$(MAKE) -s -j$$(nproc) test-build conformance-programs \
		$(if $(filter stress,$@),application-programs)
	for kernel in 6.12 6.1 debug; do tests/vm/run --kernel $$kernel --build-only || exit; done
	tests/vm/run --arch arm64 --build-only --make programs --make cross-unit-programs
	tests/vm/run --arch arm64 --build-only --kernel 6.1
	@tests/check $(BUILD)/check $(if $(filter stress,$@),--stress) $(PYTEST_FLAGS)

check-host:
	scripts/install-deps build guest check arm64
	$(MAKE) -s -j$$(nproc) test-build
	tests/vm/run --arch arm64 --build-only --no-module --no-pmu --make programs \
		--make cross-unit-programs
	/usr/bin/python3 -m pytest -q tests/unit tests/sim $(PYTEST_FLAGS)

check-faults:
	scripts/install-deps build guest check arm64
	tests/plant-faults

test-build: tool programs unit-programs guest-tools
