# The console: bundles server/web/src for the server to embed, and checks the TypeScript.

WEB := build/web
WEB_FILES := $(addprefix $(WEB)/,index.html app.js app.css icon.svg world.json)
WEB_SOURCES := $(shell find server/web/src -type f)
NPM_FLAGS := --prefer-offline --loglevel=error

.PHONY: web-tools lint-web

$(BUILD)/obj/server/web/route_console.o: $(WEB_FILES) $(WEB_FILES:=.gz) $(WEB)/inter.woff2

# Node.js from elsewhere has its own npm, which Debian's package would conflict with.
node_modules/.for-build: package-lock.json
	@command -v npm >/dev/null || tools/setup/install-packages.sh web
	@echo "  NPM node_modules"; npm ci --omit=dev $(NPM_FLAGS) >/dev/null && touch $@

# The linters and Playwright, which a plain build does without.
node_modules/.for-checks: node_modules/.for-build
	@echo "  NPM node_modules"; npm install --no-save --include=dev $(NPM_FLAGS) >/dev/null && touch $@

$(WEB)/app.js $(WEB)/app.css &: $(WEB_SOURCES) node_modules/.for-build
	$(call SAY,BUNDLE) node_modules/.bin/esbuild app=server/web/src/main.ts --outdir=$(WEB) --bundle \
		--minify --format=esm --target=es2022 --loader:.png=empty '--external:*.woff2' --log-level=warning

$(WEB)/index.html $(WEB)/icon.svg: $(WEB)/%: server/web/src/%
	@mkdir -p $(@D); cp $< $@

$(WEB)/world.json: node_modules/.for-build
	@mkdir -p $(@D); cp node_modules/world-atlas/countries-50m.json $@

$(WEB)/inter.woff2: node_modules/.for-build
	@mkdir -p $(@D); cp node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2 $@

$(WEB)/%.gz: $(WEB)/%
	@gzip -9 --no-name <$< >$@

web-tools: node_modules/.for-checks
	@tools/setup/install-packages.sh browser

# Playwright stays outside a bundle, as it reads its own files.
FOR_NODE = $(call SAY,BUNDLE) node_modules/.bin/esbuild $< --outfile=$@ --bundle --platform=node \
	--format=esm --target=node18 --packages=external --log-level=warning

$(WEB)/tests.mjs: tests/browser/main.ts $(shell find tests/browser -name '*.ts') | web-tools
	$(FOR_NODE)

$(WEB)/bench.mjs: tools/bench/pan_map.ts tests/browser/chromium.ts | web-tools
	$(FOR_NODE)

test-programs: $(WEB)/tests.mjs
bench-programs: $(WEB)/bench.mjs

lint-all: lint-web

lint-web: node_modules/.for-checks
	@node_modules/.bin/tsc --project server/web
	@node_modules/.bin/eslint --config server/web/eslint.config.js --cache --cache-location $(WEB)/eslint.cache \
		server/web/src $(wildcard tests/browser tools/bench/*.ts)
