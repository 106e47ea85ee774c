# What the server embeds, which the compiler's dependency files do not show.

$(BUILD)/obj/server/api/openapi/route_openapi.o: $(wildcard server/api/openapi/*.json)
$(BUILD)/obj/server/api/sinks/route_sinks.o: proto/item.proto

$(BUILD)/obj/server/report/%.o build/tidy/server/report/%.ok \
$(BUILD)/obj/server/store/postgres/%.o build/tidy/server/store/postgres/%.ok: \
	private LANGUAGE += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))
