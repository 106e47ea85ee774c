# Installing, and the Debian package of the server and the command.

PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr,$(PREFIX)),/etc,$(PREFIX)/etc)

.PHONY: install deb test-package

install: ## into PREFIX (/usr/local), below DESTDIR
	@tools/setup/install-packages.sh build
	@$(MAKE) programs
	@tools/package/install.sh $(BUILD) '$(DESTDIR)' '$(PREFIX)' '$(SYSCONFDIR)'

deb: ## build/deb: one package of the server and the command, and one of the agent
	@tools/setup/install-packages.sh build package
	@$(MAKE) programs firmware-files
	@tools/package/deb.sh $(BUILD) build/deb
	@cp $(FIRMWARE)/caravan-agent_*_$(HOST_ARCH).deb build/deb
	@ls -1 build/deb/*.deb

test-package: ## install, back up, upgrade, roll back and purge the packages, under systemd in QEMU
	@tools/setup/install-packages.sh build test
	@$(MAKE) deb
	@$(MAKE) vm-tools
	@$(PYTHON) -m pytest -n 0 tests/vm/life_of_packages.py
