# What a release leaves behind, frozen for tests/system/test_version_1.py and its like.

.PHONY: fixtures

fixtures: ## freeze this build's spool, store, packed log and exchange in the new folder TO
	$(if $(TO),,$(error TO: expected a new folder, such as tests/fixtures/version-2))
	@$(MAKE) FLAVOR=asan programs build/asan/tapped-agent
	@PYTHONPATH=tests/support $(PYTHON) tests/fixtures/freeze.py '$(TO)'

$(BUILD)/tapped-agent: $(call objects,agent/main.c tests/fixtures/exchange_tap.c) $(call archives,agent common)
	$(call SAY,LD) $(LINK) -Wl,--wrap=exchange_next,--wrap=core_receive $(AGENT_LIBS) $(COMMON_LIBS)
