.PHONY: test-limits

test-limits: ## try every row of docs/limits.md, the slow ones too
	@ALL_LIMITS=1 $(MAKE) test T='$(or $(T),test_limits)'
