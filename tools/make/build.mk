# Compiles and links. Every .c file in a program's folders is part of it.
#
#   FLAVOR=asan   with AddressSanitizer and UBSan, into build/asan
#   DTLS_PREFIX   where mbedtls and libcoap are, or are to be built

FLAVOR ?= release
BUILD ?= $(if $(filter release,$(FLAVOR)),build,build/$(FLAVOR))
GENERATED := build/generated
DTLS_SOURCES ?= build/dtls/sources
DTLS_PREFIX ?= build/dtls/native

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-nonliteral -Wno-format-truncation -Wundef -Wvla -Wpointer-arith \
	-Wno-missing-field-initializers $(WERROR)
# No fused multiply-add: every architecture must compute the same values.
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -ffp-contract=off -pthread \
	-iquote . -isystem $(GENERATED) -isystem $(DTLS_PREFIX)/include

FLAGS_release := -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -ffunction-sections \
	-fdata-sections
FLAGS_asan := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# See agent/spool/lean_sqlite.c.
AGENT_LINK_release := -static -s -Wl,--undefined=__wrap_dlopen \
	$(foreach name,sqlite3Fts3Init sqlite3Fts5Init sqlite3RtreeInit dlopen,-Xlinker --wrap=$(name))

DTLS_LIBS := -L$(DTLS_PREFIX)/lib -l:libcoap-3.a -l:libmbedtls.a -l:libmbedx509.a -l:libmbedcrypto.a
COMMON_LIBS := $(DTLS_LIBS) -lprotobuf-c -lsqlite3 -linih -lzstd -lz -lm
AGENT_LIBS := -lsocketcan
SERVER_LIBS := -lgeos_c -lmicrohttpd -ljansson -lcsv -lglib-2.0 -ldeflate
SERVER_LIBS += -lcurl -lhiredis -lmosquitto -lnats -lpq -lrdkafka -lssl -lcrypto
TOOLS_LIBS := -ljansson -lcsv

sources = $(sort $(shell find $(1) -name '*.c' ! -name main.c 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
archives = $(foreach name,$(1),$(BUILD)/lib$(name).a)

PROTO_SOURCES := $(patsubst %.proto,$(GENERATED)/%.pb-c.c,$(wildcard proto/*.proto))
PREREQUISITES := $(PROTO_SOURCES) $(DTLS_PREFIX)/built

COMPILE = $(CC) $(LANGUAGE) $(FLAGS_$(FLAVOR)) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@
LINK = $(CC) $(FLAGS_$(FLAVOR)) -pthread -Wl,--gc-sections,--as-needed $(LDFLAGS) -o $@ $^
SAY = @echo "  $(1) $@"; mkdir -p $(@D);

.PHONY: programs
.SECONDARY:
.DELETE_ON_ERROR:

programs: $(BUILD)/caravan-agent $(BUILD)/caravan-server $(BUILD)/caravan

$(BUILD)/caravan-agent: $(call objects,agent/main.c) $(call archives,agent common)
	$(call SAY,LD) $(LINK) $(AGENT_LINK_$(FLAVOR)) $(AGENT_LIBS) $(COMMON_LIBS)

$(BUILD)/caravan-server: $(call objects,server/main.c) $(call archives,server common)
	$(call SAY,LD) $(LINK) $(SERVER_LIBS) $(COMMON_LIBS)

$(BUILD)/caravan: $(call objects,tools/caravan/main.c) $(call archives,tools agent common)
	$(call SAY,LD) $(LINK) $(TOOLS_LIBS) $(COMMON_LIBS)

$(BUILD)/libcommon.a: $(call objects,$(call sources,common) $(PROTO_SOURCES))
$(BUILD)/libagent.a: $(call objects,$(call sources,agent))
$(BUILD)/libserver.a: $(call objects,$(call sources,server))
$(BUILD)/libtools.a: $(call objects,$(call sources,tools/caravan tools/sim))

$(BUILD)/lib%.a:
	$(call SAY,AR) rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/obj/$(GENERATED)/%.o: $(GENERATED)/%.c | $(PREREQUISITES)
	$(call SAY,CC) $(COMPILE)

$(BUILD)/obj/%.o: %.c | $(PREREQUISITES)
	$(call SAY,CC) $(COMPILE) $(WARNINGS)

$(GENERATED)/%.pb-c.c: %.proto
	$(call SAY,PROTO) protoc-c --c_out=$(GENERATED) $<

$(DTLS_PREFIX)/built:
	@CC="$(CC)" tools/setup/build-dtls-libs.sh $(DTLS_SOURCES) $(DTLS_PREFIX)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
