# The deterministic simulation; see docs/proof.md.

SIMULATION := $(BUILD)/tests/sim/simulate
SIMULATION_SOURCES := $(wildcard tests/sim/*.c)
SIMULATION_WRAPS = $(shell grep -ohP '^WRAP.\K\w+' $(SIMULATION_SOURCES))
FEWER_PAGE_FAULTS := glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33000000
FEWER_PAGE_FAULTS := $(FEWER_PAGE_FAULTS):glibc.malloc.top_pad=16000000

.PHONY: simulate

simulate: ## simulate faults and check that nothing is lost; SEEDS=1000 FROM=1
	@tools/setup/install-packages.sh build
	@$(MAKE) $(SIMULATION)
	@GLIBC_TUNABLES=$(FEWER_PAGE_FAULTS) $(SIMULATION) --seeds $(or $(SEEDS),1000) --from $(or $(FROM),1)

# Bound at the start, or each seed's process would look every symbol up again.
$(SIMULATION): $(call objects,$(SIMULATION_SOURCES) tests/support/fake_fleet.c) \
		$(call archives,tools server agent common)
	$(call SAY,LD) $(LINK) -Wl,-z,now $(SIMULATION_WRAPS:%=-Xlinker --wrap=%) $(ALL_LIBS)

test-programs: $(SIMULATION)
