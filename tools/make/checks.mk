# The tests again, on builds that watch for races and count lines.

FLAGS_threads := -O1 -g1 -fsanitize=thread
FLAGS_coverage := -O0 --coverage -fprofile-update=atomic
COVERED := agent common server
# Those that start no server gain nothing from a look at its threads.
THREAD_TESTS = $(shell grep -lE '\b(make_)?server\b' tests/system/test_*.py)

.PHONY: test-threads coverage

# GLib's own allocator hands memory from thread to thread unseen, so it is turned off.
test-threads: ## run the system tests on a server under ThreadSanitizer; T=sinks picks by name
	@tools/setup/install-packages.sh build test
	@$(MAKE) programs
	@$(MAKE) FLAVOR=threads build/threads/caravan-server test-units test-rigs
	@ln -sf ../caravan ../caravan-agent build/threads
	@TEST_FLAVOR=threads G_SLICE=always-malloc TSAN_OPTIONS="suppressions=$(CURDIR)/tests/threads/suppressions.txt" \
		$(PYTHON) -m pytest $(THREAD_TESTS) $(if $(T),-k '$(T)')

build/threads/caravan-server: build/threads/obj/tests/threads/c11_threads.o

coverage: ## print the share of lines that the tests run, and fail under 90%
	@tools/setup/install-packages.sh build test
	@$(MAKE) programs
	@$(MAKE) FLAVOR=coverage test-programs
	@find build/coverage -name '*.gcda' -delete
	@TEST_FLAVOR=coverage $(PYTHON) -m pytest tests/unit tests/system
	@$(PYTHON) tools/make/coverage.py build/coverage $(COVERED)
