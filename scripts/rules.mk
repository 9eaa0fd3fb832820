# SPDX-License-Identifier: GPL-2.0
# make lint. A stamp records each file that passed, so a second run checks only what changed.

.PHONY: lint lint-changed
lint:
	@scripts/install-deps build guest lint arm64
	@source=$$(tests/vm/run --print-source) && \
		root=$$(tests/vm/run --arch arm64 --print-root) && \
		$(MAKE) -s -k -j$$(nproc) -Otarget lint-changed LINT_KERNEL_SOURCE="$$source" \
			LINT_ARM64_ROOT="$$root"

ifdef LINT_KERNEL_SOURCE
LINT := $(BUILD)/lint
LINT_FILES := $(wildcard $(shell git ls-files --cached --others --exclude-standard))
TYPED_PYTHON := $(filter user/%.py tests/bench/%.py tests/vm/runner/%.py,$(LINT_FILES)) \
	scripts/check-layers
KERNEL_FILES := $(filter Kbuild kmod/% include/linux/% tests/kunit/% tests/vm/pmu/%,$(LINT_FILES))

lint-changed: $(LINT)/sparse $(LINT)/layers $(LINT)/mypy $(LINT_FILES:%=$(LINT)/%.ok)

LINT_CPPFLAGS = $(PROGRAM_CPPFLAGS)
$(LINT)/%.ok: % scripts/lint scripts/checkpatch.types .clang-format .clang-tidy setup.cfg
	scripts/lint $(LINT_KERNEL_SOURCE) $< \
		$(if $(filter tests/programs/%,$<),,$(USER_CPPFLAGS)) $(LINT_CPPFLAGS)
	mkdir -p $(@D) && touch $@

ARM64_FILES := $(filter user/arch/aarch64/% user/lib/arch/aarch64% \
	tests/programs/aarch64/% tests/unit/a64.c, \
	$(LINT_FILES))
$(ARM64_FILES:%=$(LINT)/%.ok): LINT_CPPFLAGS = $(subst x86_64,aarch64,$(PROGRAM_CPPFLAGS)) \
	--target=aarch64-linux-gnu --sysroot=$(LINT_ARM64_ROOT) \
	-isystem $(wildcard $(LINT_ARM64_ROOT)/usr/lib/llvm-*/include)

# clang-tidy sees a header through the sources that include it.
$(patsubst %,$(LINT)/%.ok,$(filter user/%.c,$(LINT_FILES))): \
	$(filter user/%.h include/%.h,$(LINT_FILES))
$(patsubst %,$(LINT)/%.ok,$(filter tests/programs/%.c,$(LINT_FILES))): \
	$(filter tests/programs/%.h,$(LINT_FILES))

$(LINT)/mypy: $(TYPED_PYTHON) setup.cfg
	mypy --no-error-summary --cache-dir $(LINT)/mypy-cache $(TYPED_PYTHON)
	mkdir -p $(@D) && touch $@

$(LINT)/sparse: $(KERNEL_FILES)
	tests/vm/run --build-only --sparse
	tests/vm/run --build-only --sparse --arch arm64
	mkdir -p $(@D) && touch $@

# Symbols are read from the objects of both architectures.
$(LINT)/layers: $(LINT)/sparse $(filter user/% kmod/%,$(LINT_FILES)) scripts/check-layers
	tests/vm/run --build-only
	tests/vm/run --build-only --arch arm64
	scripts/check-layers kmod $(BUILD)/kmod/6.12/kmod $(BUILD)/arm64/kmod/6.12/kmod
	scripts/check-layers user $(BUILD)/user $(BUILD)/arm64/user
	touch $@
endif
