---
name: test

"on":
  push:
    branches: [main]
    tags: ["*"]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Run every test, as root for the host lab
        # Git refuses a checkout that belongs to another user.
        run: |
          sudo git config --system --add safe.directory '*'
          sudo --preserve-env=CI make test-all

  core:
    name: ansible-core ${{ matrix.core }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        # Those of tests/lab/cores.py, from the oldest that meta/runtime.yml allows to the newest.
        core: ["2.16", "2.17", "2.18", "2.19", "2.20", "2.21", "2.22"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Run every playbook and module on that core
        env:
          CORES: ${{ matrix.core }}
        run: make test-matrix
