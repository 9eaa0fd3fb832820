# SPDX-License-Identifier: GPL-2.0
# Parts of the tool, for the host-side tests.

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_LIBS = $(shell $(PKG_CONFIG) --libs $(LIB_PACKAGES)) $(GLIB_LIBS) $(TOOL_LIBS)

# The tool's objects once more, with the sanitizers.
SANITIZED_OBJECTS := $(patsubst $(BUILD)/%,$(BUILD)/sanitized/%, \
	$(filter-out %/main.o,$(TOOL_OBJECTS) $(SHARED_OBJECTS)))

$(BUILD)/sanitized/%.o: %.c user/rules.mk
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -Og $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/sanitized/parts.a: $(SANITIZED_OBJECTS)
	rm -f $@
	ar qcs $@ $^

-include $(SANITIZED_OBJECTS:.o=.d)

unit-programs: $(addprefix $(BUILD)/unit/,parse reprint intervals inputs places stacks fuzz_schedule)

$(addprefix $(BUILD)/unit/,parse reprint intervals inputs): $(BUILD)/unit/%: tests/unit/%.c \
		$(BUILD)/sanitized/parts.a
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(SANITIZE) -o $@ $^ $(UNIT_LIBS)

$(BUILD)/unit/places $(BUILD)/unit/stacks: $(BUILD)/unit/%: tests/unit/%.c $(BUILD)/user/parts.a
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -o $@ $^ $(UNIT_LIBS)

$(BUILD)/unit/fuzz_schedule: tests/unit/fuzz_schedule.c $(wildcard user/base/*.h user/format/*.h) \
		$(addprefix user/base/,clock.c error.c location.c number.c text.c) \
		$(addprefix user/format/,journal.c parse.c print.c schedule.c state.c words.c)
	@mkdir -p $(@D)
	clang $(USER_CPPFLAGS) -O1 -g $(SANITIZE) -fsanitize=fuzzer -o $@ $(filter %.c,$^) $(UNIT_LIBS)

# For a cross compiler, since these run under qemu-aarch64. Its log is filtered by address.
.PHONY: cross-unit-programs
cross-unit-programs: $(BUILD)/unit/a64

$(BUILD)/unit/a64: tests/unit/a64.c $(BUILD)/user/parts.a
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -no-pie -o $@ $^ $(UNIT_LIBS)
