# SPDX-License-Identifier: GPL-2.0
# make conformance [CONFORMANCE="OPTION... NAME..."]. docs/develop/conformance.md describes it.

# Debian's Go, whatever else is on PATH, with its cache under $(BUILD) and no use of the network.
GO_ROOT := /usr/lib/go-1.19
GO := env -u GOROOT GOENV=off GOFLAGS= GOPROXY=off GOCACHE=$(abspath $(BUILD))/go-cache \
	$(GO_ROOT)/bin/go

$(BUILD)/programs/conformance/%.test: $(GO_ROOT)/VERSION
	@mkdir -p $(@D)
	$(GO) test -c -vet=off $(if $(filter time,$*),-tags timetzdata) -o $@ $*

.PHONY: conformance conformance-programs
conformance-programs: \
	$(patsubst %,$(BUILD)/programs/conformance/%.test,sync time context os/signal)

conformance:
	@scripts/install-deps build guest conformance
	@$(MAKE) -s -j$$(nproc) tool $(BUILD)/programs/agent conformance-programs
	@tests/conformance/run $(CONFORMANCE)
