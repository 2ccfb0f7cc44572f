# Run inside an environment that has the project installed: pip install -e '.[dev]'
PYTHON ?= python3
SEED ?= 0

.PHONY: test lint bench tools ab audit-bench conformance

test:
	$(PYTHON) -m pytest -q -n 4 --dist worksteal

lint:
	ruff check .
	ruff format --check -q .
	mypy
	lint-imports

bench:
	@$(PYTHON) -m answer_key.bench $(if $(SEEDS),--seeds $(SEEDS),--seed $(SEED)) $(ARGS)

ab:
	@$(PYTHON) -m lab.job --seed $(SEED) $(ARGS)

tools:
	@$(PYTHON) -m answer_key.publish

audit-bench:
	@$(PYTHON) -m benchmarks.audit $(ARGS)

conformance:
	$(PYTHON) -m pytest -v tests/exchange/test_conformance.py
