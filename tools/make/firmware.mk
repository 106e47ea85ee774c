# The agent for a gateway. Another architecture is built into build/ARCH by the same rules, with
# Debian's cross compiler and that architecture's libraries.

HOST_ARCH := $(shell dpkg --print-architecture 2>/dev/null)
ARCH ?= $(HOST_ARCH)
FIRMWARE := build/firmware

TRIPLET_arm64 := aarch64-linux-gnu
TRIPLET_armhf := arm-linux-gnueabihf
# A 32-bit time_t ends in 2038.
TARGET_FLAGS_armhf := -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64
TARGET_PACKAGES := libcmocka-dev libcmocka0 libinih-dev libprotobuf-c-dev libsocketcan-dev \
	libsqlite3-dev libzstd-dev zlib1g-dev

is_cross = $(filter-out $(HOST_ARCH),$(1))
sysroot = $(abspath build/$(1)/sysroot)
build_for = $(if $(call is_cross,$(1)),build/$(1),build)
cross_settings = BUILD=build/$(1) DTLS_PREFIX=build/dtls/$(1) AR=$(TRIPLET_$(1))-ar \
	CC='$(strip $(TRIPLET_$(1))-gcc $(TARGET_FLAGS_$(1)))' \
	CPPFLAGS='-isystem $(call sysroot,$(1))/usr/include' \
	LDFLAGS='$(addprefix -L$(call sysroot,$(1)),/usr/lib/$(TRIPLET_$(1)) /lib/$(TRIPLET_$(1)))'
# $(MAKE) $(call for_arch,ARCH) TARGET...
for_arch = ARCH=$(1) FLAVOR=release $(if $(call is_cross,$(1)),$(call cross_settings,$(1)))

.PHONY: firmware firmware-files cross-tools

firmware: ## ARCH=arm64|armhf: the static agent, a root-filesystem overlay and a .deb
	$(if $(TRIPLET_$(ARCH))$(filter $(HOST_ARCH),$(ARCH)),,\
		$(error ARCH: expected arm64, armhf or this machine's own, got "$(ARCH)"))
	@tools/setup/install-packages.sh build
	@$(MAKE) cross-tools
	@$(MAKE) $(call for_arch,$(ARCH)) firmware-files
	@ls -1 $(FIRMWARE)/*$(ARCH)*

cross-tools: $(if $(call is_cross,$(ARCH)),build/$(ARCH)/sysroot/unpacked)
	@$(if $(call is_cross,$(ARCH)),tools/setup/install-packages.sh cross-$(ARCH))

build/%/sysroot/unpacked: tools/make/firmware.mk
	$(call SAY,GET) tools/setup/unpack-packages.sh build/apt $* $(@D) $(TARGET_PACKAGES) && touch $@

firmware-files: $(FIRMWARE)/caravan-agent-$(ARCH)-overlay.tar.gz

$(FIRMWARE)/caravan-agent-$(ARCH)-overlay.tar.gz: $(BUILD)/caravan-agent tools/firmware/package.sh \
		docs/flashing.md docs/buses.md $(shell find firmware-cfg -type f)
	$(call SAY,PACK) tools/firmware/package.sh $< $(ARCH) $(@D)
