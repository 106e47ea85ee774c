# What the server embeds, which the compiler's dependency files do not show.

$(BUILD)/obj/server/api/route_openapi.o: $(wildcard server/api/openapi/*.json)
