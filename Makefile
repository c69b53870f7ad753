PYTHON ?= python3
VENV ?= .venv
LOWEST = $(VENV)-lowest

.PHONY: demo test test-lowest lint pango

demo: $(VENV)/.product pango
	$(VENV)/bin/reporter build configs --out reports
	$(VENV)/bin/python configs/nightly/replay.py

test: $(VENV)/.test pango
	$(VENV)/bin/pytest -n auto --maxprocesses 4

# The same tests on the lowest versions that pyproject.toml allows. Run it with Python 3.11, for which they have wheels.
test-lowest: $(LOWEST)/.test
	@sh scripts/pango.sh $(LOWEST)/bin/python
	$(LOWEST)/bin/pytest -n auto --maxprocesses 4

lint: $(VENV)/.lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
	! $(VENV)/bin/radon cc --min D reporter | grep .

pango: $(VENV)/.product
	@sh scripts/pango.sh $(VENV)/bin/python

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

# s3fs pins botocore and moto does not. Given both at once, pip searches their releases for many minutes.
$(VENV)/.test: $(VENV)/.product
	$(VENV)/bin/pip install --quiet --editable '.[remote]'
	$(VENV)/bin/pip freeze | grep botocore > $(VENV)/botocore.txt
	$(VENV)/bin/pip install --quiet --constraint $(VENV)/botocore.txt --editable '.[test]'
	touch $@

$(LOWEST)/.test: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/python scripts/lowest.py > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python --constraint $(LOWEST)/lowest.txt --editable '.[test]'
	touch $@

$(VENV)/.lint: $(VENV)/.product
	$(VENV)/bin/pip install --quiet --editable '.[lint]'
	touch $@
