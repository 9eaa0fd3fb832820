# SPDX-License-Identifier: GPL-2.0
# make check-install. docs/develop/testing.md describes it.

CLEAN_ROOT := $(BUILD)/clean-root

# Debian with what the packages and `make install` need, and no checkout.
$(CLEAN_ROOT)/etc/debian_version: tests/install/packages scripts/packages/build
	scripts/install-deps check-install guest
	rm -rf $(CLEAN_ROOT)
	mmdebstrap --variant=apt --include="$$(sed 's/#.*//' $^ | xargs)" bookworm $(CLEAN_ROOT) \
		$(wildcard /etc/apt/sources.list /etc/apt/sources.list.d/*debian.sources)
	touch $@

.PHONY: check-install
check-install: deb $(CLEAN_ROOT)/etc/debian_version
	lintian --fail-on error $(BUILD)/ibudget_*.changes
	rm -rf $(CLEAN_ROOT)/srv/*
	cp $(BUILD)/*.deb tests/install/inside $(CLEAN_ROOT)/srv
	git clone --quiet --bare --no-hardlinks . $(CLEAN_ROOT)/srv/ibudget.git
	cd tests/install && ../vm/run --no-module --timeout 7200 -- ./enter $(abspath $(CLEAN_ROOT))
