# SPDX-License-Identifier: GPL-2.0
# The library and the tool. To cross-build them, set CC, PKG_CONFIG, SYSROOT and BUILD.

TOOL_VERSION := 0.1.0
RPATH ?= $(sort $$ORIGIN/../lib $$ORIGIN/../$(LIBDIR))
PKG_CONFIG ?= pkg-config
KDIR ?= /lib/modules/$(shell uname -r)/build

LIB_PACKAGES := libnl-genl-3.0 jansson
TOOL_PACKAGES := libdw libelf jansson libsodium
# Linked in, so that no command has to load GLib and its PCRE at start-up.
GLIB_LIBS := -Wl,--gc-sections -l:libglib-2.0.a
# Each architecture's decoder. Zydis has no pkg-config file.
TOOL_LIBS_x86_64 := -lZydis
# Nor has LLVM. Its shared library has every target and is slow to load, so one is linked in.
LLVM_DIR ?= $(patsubst %/lib/libLLVMSupport.a,%, \
	$(lastword $(sort $(wildcard $(SYSROOT)/usr/lib/llvm-*/lib/libLLVMSupport.a))))
# Not every version has TargetParser.
LLVM_PARTS := AArch64Disassembler AArch64Desc AArch64Info AArch64Utils MCDisassembler MC \
	BinaryFormat DebugInfoCodeView TargetParser Support Demangle
TOOL_CPPFLAGS_aarch64 := -isystem $(LLVM_DIR)/include
TOOL_LIBS_aarch64 := -Wl,--gc-sections,--as-needed \
	$(wildcard $(LLVM_PARTS:%=$(LLVM_DIR)/lib/libLLVM%.a)) \
	-l:libstdc++.a -l:libtinfo.a -lz -static-libgcc

USER_ARCH = $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
TOOL_LIBS = $(shell $(PKG_CONFIG) --libs $(TOOL_PACKAGES)) $(TOOL_LIBS_$(USER_ARCH)) -liberty \
	-l:liburing.a -lm
USER_CPPFLAGS := -D_GNU_SOURCE -DIBUDGET_VERSION='"$(TOOL_VERSION)"' -Iinclude \
	-iquote user $(patsubst -I%,-isystem %, \
		$(shell $(PKG_CONFIG) --silence-errors --cflags-only-I $(LIB_PACKAGES) glib-2.0))
USER_CFLAGS = -std=gnu11 $(WARNINGS) -Wshadow -Wmissing-prototypes $(CFLAGS)

LIB_SONAME := libibudget.so.0
# The library exports none of these, so the tool links them too.
SHARED_OBJECTS := $(patsubst %.c,$(BUILD)/%.o, \
	$(wildcard user/os/*.c user/lib/calibration/*.c) user/lib/arch/$(USER_ARCH)_workloads.c)
LIB_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard user/lib/*.c) \
	user/lib/arch/$(USER_ARCH)_restart.c) $(SHARED_OBJECTS)
TOOL_SOURCES := $(filter-out user/os/% user/lib/%, \
	$(wildcard user/*/*.c user/cli/*/*.c user/search/*/*.c user/symbols/*/*.c \
		user/arch/$(USER_ARCH)/*.c))
TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/%.o)

.PHONY: tool module
all: tool module
tool: $(BUILD)/bin/ibudget $(BUILD)/lib/libibudget.so

$(TOOL_OBJECTS): PACKAGE_CFLAGS = $(shell $(PKG_CONFIG) --cflags $(TOOL_PACKAGES)) \
	$(TOOL_CPPFLAGS_$(USER_ARCH))

$(BUILD)/user/%.o: user/%.c user/rules.mk
	@mkdir -p $(@D)
	$(CC) $(USER_CPPFLAGS) $(CPPFLAGS) $(PACKAGE_CFLAGS) $(USER_CFLAGS) -fPIC -MMD -MP \
		-c -o $@ $<

$(BUILD)/lib/$(LIB_SONAME): $(LIB_OBJECTS) user/lib/libibudget.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIB_SONAME),-z,defs,-z,now \
		-Wl,--version-script=user/lib/libibudget.map -o $@ $(LIB_OBJECTS) \
		$(shell $(PKG_CONFIG) --libs $(LIB_PACKAGES))

$(BUILD)/lib/libibudget.so: $(BUILD)/lib/$(LIB_SONAME)
	ln -sf $(LIB_SONAME) $@

$(BUILD)/bin/ibudget: $(TOOL_OBJECTS) $(SHARED_OBJECTS) $(BUILD)/lib/$(LIB_SONAME)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(RPATH:%=-Wl,-rpath,'%') -o $@ $^ $(GLIB_LIBS) $(TOOL_LIBS)

# For tests, which take from it only the parts that they need.
$(BUILD)/user/parts.a: $(filter-out %/main.o,$(sort $(TOOL_OBJECTS) $(LIB_OBJECTS)))
	rm -f $@
	$$($(CC) -print-prog-name=ar) qcs $@ $^

# kbuild writes beside its sources, so it gets a tree of links to them.
module:
ifeq ($(wildcard $(KDIR)/Makefile),)
	@echo "No kernel headers in $(KDIR), so ibudget.ko is not built:" \
		"install linux-headers-$$(uname -r), or use the guest (tests/vm/run)."
else
	@mkdir -p $(BUILD)/module
	cp -rsf $(abspath Kbuild kmod include) $(BUILD)/module
	$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/module) modules
	scripts/check-imports $(BUILD)/module/ibudget.ko
endif

-include $(LIB_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d)
