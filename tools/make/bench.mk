# Benchmarks: tools/bench/bench_*.py, on the release build.

# Programs that only benchmarks run: one source file each.
BENCH_RIGS := $(patsubst %.c,$(BUILD)/%,$(wildcard tools/bench/*.c))

.PHONY: bench bench-programs

bench: ## measure against peers and targets; B=live picks by name
	@tools/setup/install-packages.sh build test bench
	@$(MAKE) bench-programs
	@$(PYTHON) tools/bench/main.py $(B)

bench-programs: programs $(BENCH_RIGS) $(patsubst %.c,$(BUILD)/%,$(call sources,tests/rigs))

$(BUILD)/tools/bench/%: $(BUILD)/obj/tools/bench/%.o $(call archives,tools server agent common)
	$(call SAY,LD) $(LINK) $(ALL_LIBS)

$(BUILD)/tools/bench/lua_rule: ALL_LIBS += -llua5.4
$(BUILD)/tools/bench/mqtt_fleet: ALL_LIBS += -lmosquitto
