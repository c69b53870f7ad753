PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test lint pango

demo: $(VENV)/.product pango
	$(VENV)/bin/reporter build configs --out reports
	$(VENV)/bin/python configs/nightly/replay.py

test: $(VENV)/.test pango
	$(VENV)/bin/pytest -n auto --maxprocesses 4

lint: $(VENV)/.lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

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

$(VENV)/.lint: $(VENV)/.product
	$(VENV)/bin/pip install --quiet --editable '.[lint]'
	touch $@
