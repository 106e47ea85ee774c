# `make help` lists the targets.
.DEFAULT_GOAL := all
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

include tools/make/build.mk
include $(filter-out %/build.mk,$(wildcard tools/make/*.mk))

.PHONY: all help clean

all: ## build/caravan-agent, build/caravan-server and build/caravan
	@tools/setup/install-packages.sh build
	@$(MAKE) programs

clean: ## remove all that was built
	rm -rf build

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 12
