# The demo: tools/demo/demo.py, on the release build.

.PHONY: demo

demo: ## run a server and a small fleet, and print a link to the console; DEMO_SECONDS=20 ends it
	@tools/setup/install-packages.sh build demo
	@$(MAKE) programs
	@exec env PYTHONPATH=tools/bench $(PYTHON) tools/demo/demo.py
