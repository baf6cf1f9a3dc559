# ONNX Runtime has no build for a later Python yet.
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
# Label Studio, a peer in the benchmarks, needs a NumPy that has no build for 3.14.
LABEL_STUDIO_PYTHON ?= python3.13
BIN := .venv/bin

.PHONY: compiled run link test lint bench voice splits speaker

# make run                 the demo
# make run AUDIO=folder    your recordings
run: .venv/installed
	@$(BIN)/earmark serve --open $(if $(AUDIO),"$$AUDIO",--demo) $(if $(PORT),--port $(PORT))

link: .venv/installed
	@$(BIN)/earmark link

test: lint compiled
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# Where Python is told to write no bytecode, each of the many processes would compile Earmark again.
compiled: .venv/installed
	@$(BIN)/python -m compileall -q annotation conversations ml webapp

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: compiled .venv/installed-for-tests benchmarks/.peers/installed benchmarks/.label-studio/installed
	for name in accuracy intervals remaining audits affect conversation_labels augmentation paper classic voice voice_tuning voice_classifiers segments channels speaker listening notifications ingest memory round scale start label_page timeline review explore transfer turn_taking load workers kills; do $(BIN)/python -m benchmarks.$$name || exit; done

# Retrains ml/voice/weights. See docs/voice.md.
voice: scripts/.training/installed
	scripts/.training/bin/python -m scripts.train_voice

# Retrains ml/segments/weights. See docs/segments.md.
splits: scripts/.training/installed
	scripts/.training/bin/python -m scripts.train_splits

# Retrains ml/speaker/weights. See docs/speakers.md.
speaker: scripts/.training/installed
	scripts/.training/bin/python -m scripts.train_speaker
	scripts/.training/bin/python -m scripts.make_cohort

.venv/installed: .python-version pyproject.toml requirements.txt
	@command -v $(PYTHON) >/dev/null || { echo "Earmark needs Python $(VERSION). Install it, as with 'uv python install $(VERSION)', or name it: make PYTHON=path" >&2; exit 1; }
	@echo "Installing Earmark into .venv. This takes a minute or two, once." >&2
	@$(PYTHON) -m venv --clear .venv
	@$(BIN)/pip install --quiet --editable . >&2
	@touch $@

.venv/installed-for-tests: .venv/installed tests/requirements.txt requirements-lstm.txt
	$(BIN)/pip install --quiet --requirement tests/requirements.txt --requirement requirements-lstm.txt
	@touch $@

benchmarks/.peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv --clear benchmarks/.peers
	benchmarks/.peers/bin/pip install --quiet --requirement $<
	@touch $@

benchmarks/.label-studio/installed: benchmarks/peers/label-studio.txt
	$(LABEL_STUDIO_PYTHON) -m venv --clear benchmarks/.label-studio
	benchmarks/.label-studio/bin/pip install --quiet --requirement $<
	@touch $@

scripts/.training/installed: requirements.txt scripts/train_voice/requirements.txt
	$(PYTHON) -m venv --clear scripts/.training
	scripts/.training/bin/pip install --quiet $(addprefix --requirement ,$^)
	@touch $@
