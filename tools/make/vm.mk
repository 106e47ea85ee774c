# Tests that need SocketCAN run in QEMU (tests/vm); those for ARM run in QEMU or under qemu-user.

GUEST_FILES := tests/vm/build-guest.sh $(wildcard tests/vm/guest/*)
TARGET_UNIT_TESTS := $(patsubst %.c,$(BUILD)/on-target/%,$(call sources,tests/unit/agent tests/unit/common))

.PHONY: test-arm vm-tools vm-programs target-unit-tests

test-arm: ## run the QEMU tests on the ARM builds, and the unit tests on armhf
	@tools/setup/install-packages.sh build test vm test-arm
	@$(MAKE) programs build/vm/arm64/initrd
	@$(MAKE) cross-tools ARCH=arm64
	@$(MAKE) cross-tools ARCH=armhf
	@$(MAKE) $(call for_arch,arm64) vm-programs
	@$(MAKE) $(call for_arch,armhf) vm-programs
	@$(MAKE) $(call for_arch,armhf) --keep-going target-unit-tests
	@CARAVAN_TEST_ARCHS='arm64 armhf' $(PYTHON) -m pytest tests/vm $(if $(T),-k '$(T)')

# The guest is made of Debian's packages; elsewhere its tests are skipped.
vm-tools:
ifneq ($(HOST_ARCH),)
	@tools/setup/install-packages.sh vm $(if $(filter arm64,$(HOST_ARCH)),test-arm)
	@$(MAKE) ARCH=$(HOST_ARCH) build/vm/$(HOST_ARCH)/initrd vm-programs
endif

vm-programs: firmware-files $(BUILD)/tests/vm/ecus

build/vm/%/initrd: $(GUEST_FILES)
	$(call SAY,GUEST) tests/vm/build-guest.sh build/apt $* $(@D)

$(BUILD)/tests/vm/ecus: $(call objects,tests/vm/ecus.c tests/support/ecu.c) $(call archives,common)
	$(call SAY,LD) $(LINK) -static

target-unit-tests: $(addsuffix .passed,$(TARGET_UNIT_TESTS))
	@cat $^ | awk '/^\[  PASSED  \]/ {n += $$4} END {print n, "unit tests passed on $(ARCH)"}'

$(BUILD)/on-target/%.passed: $(BUILD)/on-target/%
	$(call SAY,RUN) qemu-arm -L /usr/$(TRIPLET_$(ARCH)) \
		-E LD_LIBRARY_PATH=$(call sysroot,$(ARCH))/usr/lib/$(TRIPLET_$(ARCH)) $< >$@ 2>&1 || \
		{ grep -v -e '^\[ RUN' -e ' OK \]' $@; false; }

$(BUILD)/on-target/%_test: $(BUILD)/obj/%_test.o $(call archives,support agent common)
	$(call SAY,LD) $(LINK) -lcmocka $(AGENT_LIBS) $(COMMON_LIBS)
