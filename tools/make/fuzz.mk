# libFuzzer on the targets in tests/fuzz. What it finds, and its corpus, stay in build/fuzz.

FUZZ_SECONDS ?= 30
FUZZ_TARGETS = $(sort $(shell grep -oP ' ROW\(\K\w+(?=, \w+\)( ROW| \\))' tests/fuzz/targets.h))
# Tracing comparisons is slow, and no help on entropy-coded bytes.
FLAGS_fuzz := $(FLAGS_asan) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp
# clang would stop at the end of each empty array, NULL + 0, which both compilers define.
FLAGS_fuzz += -fno-sanitize=pointer-overflow
FUZZ_OPTIONS := -max_len=4096 -timeout=600 -entropic_scale_per_exec_time=1 -close_fd_mask=3 \
	-print_funcs=0 -print_final_stats=1
# These keep a server's state between inputs. Their unit tests look for leaks, at the end.
fuzz-api fuzz-records: FUZZ_OPTIONS += -detect_leaks=0

.PHONY: fuzz

fuzz: ## fuzz each family of parsers for FUZZ_SECONDS of CPU time; T=dbc picks one
	@tools/setup/install-packages.sh build test fuzz
	@$(MAKE) -s $(PREREQUISITES)
	@$(MAKE) FLAVOR=fuzz CC=clang WARNINGS= $(addprefix fuzz-,$(or $(T),$(FUZZ_TARGETS)))

# Scratch files go to memory, where a sync costs nothing.
fuzz-%: $(BUILD)/fuzzer
	@mkdir -p $(BUILD)/corpus/$*
	@export TMPDIR=$$(mktemp -d -p /dev/shm) && trap 'rm -r $$TMPDIR' EXIT && \
		FUZZ_TARGET=$* FUZZ_SECONDS=$(FUZZ_SECONDS) $< $(FUZZ_OPTIONS) -dict=tests/fuzz/words.dict \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*/ 2>$(BUILD)/$*.log \
		|| { tail -n 60 $(BUILD)/$*.log; exit 1; }
	@echo "  $*: $$(grep -oP 'executed_units: \K\d+' $(BUILD)/$*.log) inputs," \
		"$$(grep -oP 'cov: \K\d+' $(BUILD)/$*.log | tail -n 1) edges"

$(BUILD)/fuzzer: $(call objects,tests/fuzz/main.c) $(call archives,support tools server agent common)
	$(call SAY,LD) $(LINK) -fsanitize=fuzzer -lcmocka $(ALL_LIBS)

$(BUILD)/libsupport.a: $(call objects,$(call sources,tests/fuzz))
