# SPDX-License-Identifier: GPL-2.0
# make install, uninstall and deb. docs/guide/install.md describes them.

PREFIX ?= /usr/local
# Below PREFIX.
LIBDIR ?= lib
TO := $(DESTDIR)$(PREFIX)
# The only places in which DKMS and gdb look.
MODULE_SOURCE = $(DESTDIR)/usr/src/ibudget-$(TOOL_VERSION)
GDB_INIT := $(DESTDIR)/etc/gdb/gdbinit.d/ibudget.gdb

# Each is SOURCE:PLACE, with the place below PREFIX.
INSTALLED_DATA = $(BUILD)/lib/$(LIB_SONAME):$(LIBDIR)/$(LIB_SONAME) \
	$(foreach header,include/ibudget.h include/linux/ibudget.h,$(header):$(header)) \
	$(foreach page,$(MAN_PAGES), \
		$(BUILD)/man/$(page):share/man/man$(subst .,,$(suffix $(page)))/$(page)) \
	$(MAN_FUNCTIONS:%=$(BUILD)/man/function.3:share/man/man3/%.3) \
	$(foreach file,CHANGELOG.md $(wildcard docs/*.md docs/*/*.md examples/*.c), \
		$(file):share/doc/ibudget/$(file)) \
	packaging/completion.bash:share/bash-completion/completions/ibudget \
	packaging/udev.rules:lib/udev/rules.d/60-ibudget.rules \
	packaging/modules-load.conf:lib/modules-load.d/ibudget.conf
# In these, @PREFIX@ and the like are filled in.
INSTALLED_TEMPLATES = packaging/ibudget.pc:$(LIBDIR)/pkgconfig/ibudget.pc \
	$(foreach file,$(EXTENSION:$(BUILD)/share/ibudget/%=%),user/gdb/$(file):share/ibudget/$(file))

source_of = $(firstword $(subst :, ,$1))
place_of = "$(TO)/$(lastword $(subst :, ,$1))"
for_sed = $(subst ','\'',$(subst |,\|,$(subst &,\&,$(subst \,\\,$1))))
fill_in = sed 's|@PREFIX@|$(call for_sed,$(PREFIX))|; s|@LIBDIR@|$(LIBDIR)|; \
	s|@VERSION@|$(TOOL_VERSION)|; \
	s|"lib/$(LIB_SONAME)"|"$(LIBDIR)/$(LIB_SONAME)"|' $1 | install -D -m 644 /dev/stdin $2

define newline


endef

.PHONY: install uninstall deb
install: tool man
	install -D $(BUILD)/bin/ibudget "$(TO)/bin/ibudget"
	$(foreach pair,$(INSTALLED_DATA), \
		install -D -m 644 $(call source_of,$(pair)) $(call place_of,$(pair))$(newline))
	$(foreach pair,$(INSTALLED_TEMPLATES), \
		$(call fill_in,$(call source_of,$(pair)),$(call place_of,$(pair)))$(newline))
	ln -sf $(LIB_SONAME) "$(TO)/$(LIBDIR)/libibudget.so"
	$(call fill_in,packaging/ibudget.gdb,"$(GDB_INIT)")
	rm -rf "$(MODULE_SOURCE)"
	$(call fill_in,packaging/dkms.conf,"$(MODULE_SOURCE)/dkms.conf")
	find Kbuild kmod include/linux -type f -exec install -D -m 644 {} "$(MODULE_SOURCE)/{}" \;
ifeq ($(DESTDIR),)
	packaging/activate $(TOOL_VERSION)
endif

uninstall:
ifeq ($(DESTDIR),)
	packaging/deactivate $(TOOL_VERSION)
endif
	rm -f "$(TO)/bin/ibudget" "$(TO)/$(LIBDIR)/libibudget.so" "$(GDB_INIT)" \
		$(foreach pair,$(INSTALLED_DATA) $(INSTALLED_TEMPLATES),$(call place_of,$(pair)))
	rm -rf "$(TO)/share/ibudget" "$(TO)/share/doc/ibudget" "$(MODULE_SOURCE)"
ifeq ($(DESTDIR),)
	ldconfig
endif

# dpkg-buildpackage writes beside the tree, so it gets a copy.
deb:
	scripts/install-deps build deb
	rm -rf $(BUILD)/deb $(BUILD)/*ibudget*.deb
	mkdir -p $(BUILD)/deb
	cp -a $(filter-out $(firstword $(subst /, ,$(BUILD))),$(wildcard *)) $(BUILD)/deb
	cd $(BUILD)/deb && env -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign
