# Every target installs what it needs. CONTRIBUTING.md describes them.

PYTHON ?= python3
JOBS ?= 2
SCENARIOS ?= default pre_scale post_scale

BIN := $(CURDIR)/.venv/bin
TOOLS := .venv/.installed
UV := uv==0.13.15
PYTEST := .venv/bin/pytest $(PYTEST_ARGS)
HOST_LAB := .venv/bin/python -m tests.lab.hosts
WITH_COLLECTION := ANSIBLE_COLLECTIONS_PATH="$$(.venv/bin/python -m tests.lab.collection)"

# Ansible's tools start one another by name.
export PATH := $(BIN):$(PATH)
MAKEFLAGS += --no-print-directory

.PHONY: test-all molecule-remove test-scheduler kubelet-options bench rehearsal-traces docs reference reference-lint test-matrix test tools ruff mypy imports ansible-lint changelog sanity unit integration molecule test-kubespray matrix matrix-table demo picture build

# The host lab mostly waits, so other work runs beside it. The integration tests have short deadlines, and run alone.
test: $(TOOLS)
	$(MAKE) --jobs=$(JOBS) --output-sync=target --keep-going molecule ruff mypy imports changelog ansible-lint reference-lint unit sanity
	$(MAKE) integration

test-all: test
	$(MAKE) molecule SCENARIOS='join_watch pod_network'
	$(MAKE) test-scheduler

tools: $(TOOLS)

.venv/bin/python:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 13) or sys.exit("The tools need Python 3.11 to 3.13: name one, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(TOOLS): pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --disable-pip-version-check $(UV)
	.venv/bin/uv pip install --quiet --python .venv --group dev
	touch $@

ruff: $(TOOLS)
	.venv/bin/ruff check
	.venv/bin/ruff format --check

mypy: $(TOOLS)
	.venv/bin/mypy

imports: $(TOOLS)
	.venv/bin/lint-imports --no-cache

ansible-lint: $(TOOLS)
	$(WITH_COLLECTION) .venv/bin/ansible-lint

changelog: $(TOOLS)
	.venv/bin/antsibull-changelog lint
	.venv/bin/antsibull-changelog lint-changelog-yaml --strict changelogs/changelog.yaml

sanity: $(TOOLS)
	.venv/bin/python -m tests.tools.sanity $(SANITY_ARGS)

unit: $(TOOLS)
	$(PYTEST) tests/unit

integration: $(TOOLS)
	$(PYTEST) --numprocesses=$(JOBS) --dist=loadfile tests/integration

ifeq ($(shell id -u),0)
# The scenarios share one lab and leave it up. One that was up before belongs to whoever started it.
# They join hosts with kubeadm alone, which a cluster of kubespray's does not take.
molecule: $(TOOLS)
	unset KUBESPRAY_DIR; \
	$(HOST_LAB) status >/dev/null 2>&1 || { trap '$(HOST_LAB) down' EXIT; trap 'exit 130' INT TERM; }; \
	$(WITH_COLLECTION) .venv/bin/molecule test $(addprefix --scenario-name=,$(SCENARIOS))
else ifeq ($(CI),true)
molecule:
	@echo "The host lab (make molecule) needs root, and with CI=true it may not be left out." >&2; exit 1
else
molecule:
	@echo "Left out: the host lab (make molecule), which needs root."
endif

# It takes the lab apart, so it has one of its own.
molecule-remove:
	@test -n "$$KUBESPRAY_DIR" || { echo "Set KUBESPRAY_DIR to a checkout of kubespray v2.31.0." >&2; exit 1; }
	@$(MAKE) --silent tools
	trap '$(HOST_LAB) --lab local-proxy down' EXIT; trap 'exit 130' INT TERM; \
	$(WITH_COLLECTION) .venv/bin/molecule test --scenario-name remove_node

test-scheduler: $(TOOLS)
	.venv/bin/python -m tests.lab.scheduling

test-matrix: $(TOOLS)
	.venv/bin/python -m tests.lab.cores $(CORES)

test-kubespray:
	@test -n "$$KUBESPRAY_REPO" || { echo "Set KUBESPRAY_REPO to a git clone of kubespray, with its tags." >&2; exit 1; }
	@$(MAKE) --silent tools
	$(PYTEST) tests/kubespray

matrix:
	@test -n "$$KUBESPRAY_DIR" -a -n "$$KUBESPRAY_REPO" || { echo "Set KUBESPRAY_DIR to a checkout of kubespray v2.31.0, and KUBESPRAY_REPO to a git clone of it." >&2; exit 1; }
	@$(MAKE) --silent tools
	.venv/bin/python -m tests.lab.matrix run --jobs=$(JOBS) $(MATRIX_ARGS)

matrix-table: $(TOOLS)
	.venv/bin/python -m tests.lab.matrix table

rehearsal-traces:
	@test -n "$$KUBESPRAY_DIR" || { echo "Set KUBESPRAY_DIR to a checkout of kubespray v2.31.0." >&2; exit 1; }
	@$(MAKE) --silent tools
	.venv/bin/python -m tests.lab.rehearsal $(TRACES_ARGS)

bench:
	@test -n "$$KUBESPRAY_DIR" || { echo "Set KUBESPRAY_DIR to a checkout of kubespray v2.31.0." >&2; exit 1; }
	@$(MAKE) --silent tools
	.venv/bin/python -m tests.benchmarks $(BENCH_ARGS)

kubelet-options: $(TOOLS)
	.venv/bin/python -m tests.tools.kubelet_options

docs: $(TOOLS)
	.venv/bin/python -m tests.tools.check_reference
	.venv/bin/python -m tests.tools.variable_reference
	.venv/bin/python -m tests.lab.alert_rules

reference: $(TOOLS)
	.venv/bin/python -m tests.tools.reference build

reference-lint: $(TOOLS)
	.venv/bin/python -m tests.tools.reference lint

demo: $(TOOLS)
	@.venv/bin/python -m tests.lab.demo

picture: $(TOOLS)
	.venv/bin/python -m tests.tools.picture

build: $(TOOLS)
	.venv/bin/ansible-galaxy collection build --force --output-path dist
