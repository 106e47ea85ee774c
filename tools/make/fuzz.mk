# libFuzzer on the targets in tests/fuzz. What it finds, and its corpus, stay in build/fuzz.

FUZZ_SECONDS ?= 30
FUZZ_TARGETS = $(shell grep -ohP '^bool fuzz_\K\w+' tests/fuzz/*_targets.c)
# Tracing comparisons is slow, and no help on entropy-coded bytes.
FLAGS_fuzz := $(FLAGS_asan) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp

.PHONY: fuzz

fuzz: ## fuzz each decoder for FUZZ_SECONDS; T=frames picks one
	@tools/setup/install-packages.sh build test fuzz
	@$(MAKE) -s $(PREREQUISITES)
	@$(MAKE) FLAVOR=fuzz CC=clang WARNINGS= $(addprefix fuzz-,$(or $(T),$(FUZZ_TARGETS)))

fuzz-%: $(BUILD)/fuzzer
	@mkdir -p $(BUILD)/corpus/$*
	@FUZZ_TARGET=$* $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*/ 2>$(BUILD)/$*.log \
		|| { tail -n 60 $(BUILD)/$*.log; exit 1; }
	@echo "  $*: $$(tail -n 1 $(BUILD)/$*.log)"

$(BUILD)/fuzzer: $(call objects,tests/fuzz/main.c) $(call archives,support common)
	$(call SAY,LD) $(LINK) -fsanitize=fuzzer -lcmocka $(COMMON_LIBS)

$(BUILD)/libsupport.a: $(call objects,$(call sources,tests/fuzz))
