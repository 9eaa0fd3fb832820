# SPDX-License-Identifier: GPL-2.0
# make bench [BENCH="NAME..."]. docs/develop/benchmarks.md describes it.

BUG_SOURCES := $(wildcard tests/programs/bugs/*.c tests/programs/bugs/*.cc)
# A shared runtime would be the caller of dlopen(), and $ORIGIN its directory.
TSAN_FLAGS := -O1 -g -pthread -fsanitize=thread -static-libtsan -rdynamic

$(BUILD)/tsan/%: tests/programs/bugs/%.c tests/programs/bugs/bug.h
	@mkdir -p $(@D)
	$(CC) $(TSAN_FLAGS) -D_GNU_SOURCE -o $@ $<

$(BUILD)/tsan/%: tests/programs/bugs/%.cc tests/programs/bugs/bug.h
	@mkdir -p $(@D)
	$(CXX) $(TSAN_FLAGS) -o $@ $<

# Linked with no runtime of its own: it uses the one in the program.
$(BUILD)/plugins/tickets: tests/programs/plugins/tickets.c
	@mkdir -p $(@D)
	$(CC) -O1 -g -fPIC -fsanitize=thread -c -o $@.o $<
	$(CC) -shared -o $@ $@.o

.PHONY: bench bench-build
bench:
	@/usr/bin/python3 -B tests/bench/bench.py --boot $(BENCH)

bench-build: tool programs $(BUILD)/plugins/tickets \
	$(patsubst tests/programs/bugs/%,$(BUILD)/tsan/%,$(basename $(BUG_SOURCES)))
