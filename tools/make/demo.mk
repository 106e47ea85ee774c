# The demo: tools/demo/demo.py, on the release build.

.PHONY: demo

demo: ## run a server and three agents, and show the stream; DEMO_SECONDS=20 ends it
	@tools/setup/install-packages.sh build demo
	@$(MAKE) programs
	@exec env PYTHONPATH=tools/bench $(PYTHON) tools/demo/demo.py
