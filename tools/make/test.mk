# Tests and linters.

PYTHON := /usr/bin/python3
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/unit))
# Programs that system tests run, such as the lossy relay: one source file each.
TEST_RIGS := $(patsubst %.c,$(BUILD)/%,$(call sources,tests/rigs))
ALL_LIBS := $(AGENT_LIBS) $(SERVER_LIBS) $(TOOLS_LIBS) $(COMMON_LIBS)

# Empty for other goals, so that building needs no git.
tracked = $(if $(filter lint% format,$(MAKECMDGOALS)),$(wildcard $(shell git ls-files -co --exclude-standard $(1))))

.PHONY: test test-postgres test-programs test-units test-rigs lint lint-all lint-format lint-scripts format

test: ## run the tests; T=reorder picks by name
	@tools/setup/install-packages.sh build test package
	@$(MAKE) programs
	@$(MAKE) vm-tools
	@$(MAKE) FLAVOR=asan test-programs
	@$(PYTHON) -m pytest $(if $(T),-k '$(T)')

test-postgres: ## run all the tests of the stores and the stream on PostgreSQL
	@ALL_ON_POSTGRES=1 $(MAKE) test T=test_postgres

test-programs: programs test-units test-rigs
test-units: $(UNIT_TESTS)
test-rigs: $(TEST_RIGS)

$(BUILD)/libsupport.a: $(call objects,$(call sources,tests/support))

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(call archives,support tools server agent common)
	$(call SAY,LD) $(LINK) -lcmocka $(ALL_LIBS)

lint: ## run the formatter's check, the linters and the type checker
	@tools/setup/install-packages.sh build test lint
	@$(MAKE) --keep-going lint-all

lint-all: lint-format lint-scripts $(patsubst %.c,build/tidy/%.ok,$(call tracked,'*.c'))

lint-format:
	@clang-format --dry-run --Werror $(call tracked,'*.c' '*.h')

lint-scripts:
	@shellcheck $(call tracked,'*.sh' '*.bash' '*/debian/p*' .ci/run)
	@$(PYTHON) -m flake8 $(call tracked,'*.py')
	@$(if $(call tracked,'tools/*.py'),$(PYTHON) -m mypy $(call tracked,'tools/*.py'))

# The object file stands for all the headers that the source includes.
build/tidy/%.ok: $(BUILD)/obj/%.o .clang-tidy
	$(call SAY,TIDY) clang-tidy --quiet $*.c -- $(LANGUAGE) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000 && touch $@

format: ## format the C sources
	@clang-format -i $(call tracked,'*.c' '*.h')

compile_commands.json: ## for editors; needs bear
	bear -- $(MAKE) --always-make --assume-old=$(DTLS_PREFIX)/built test-programs
