# The demos in tools/demo, on the release build.

.PHONY: demo cluster-demo

demo: ## run a server and a small fleet, and print a link to the console; DEMO_SECONDS=20 ends it
	@tools/setup/install-packages.sh build demo
	@$(MAKE) programs
	@exec env PYTHONPATH=tools/bench $(PYTHON) tools/demo/demo.py

cluster-demo: ## the same on a cluster: PostgreSQL, three NATS nodes, two gateways and two workers
	@tools/setup/install-packages.sh build demo cluster
	@$(MAKE) programs
	@exec env PYTHONPATH=tools/bench $(PYTHON) tools/demo/cluster_demo.py
