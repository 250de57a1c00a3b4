---
# What we do not pin: a failure here means that upstream has changed, and users will meet that soon.
name: upstream

"on":
  schedule:
    - cron: "43 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  kubespray:
    name: kubespray ${{ matrix.revision }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        revision: [newest release, master]
    env:
      KUBESPRAY_REPO: /tmp/kubespray.git
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Clone kubespray
        run: git clone --bare https://github.com/kubernetes-sigs/kubespray.git "$KUBESPRAY_REPO"
      - name: Let the newest release take the place of master, which is the name that the tests ask for
        if: matrix.revision == 'newest release'
        run: |
          newest=$(git -C "$KUBESPRAY_REPO" tag --sort=version:refname | grep -Ex 'v[0-9]+\.[0-9]+\.[0-9]+' | tail -n 1)
          echo "Testing $newest"
          git -C "$KUBESPRAY_REPO" update-ref refs/heads/master "$newest^{commit}"
      - name: Compare the plan and the rehearsal with it, as root for the host lab
        run: |
          sudo git config --system --add safe.directory '*'
          sudo --preserve-env=CI,KUBESPRAY_REPO make test-kubespray PYTEST_ARGS='-k master'

  core:
    name: the newest ansible-core
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    defaults:
      run:
        working-directory: ansible_collections/scaleguard/kube
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          path: ansible_collections/scaleguard/kube  # where ansible-test wants it
      - name: Install the test tools, and that core beside them
        run: |
          make tools
          .venv/bin/uv venv --python 3.14 /tmp/newest
          .venv/bin/uv pip install --python /tmp/newest ansible-core jmespath mitogen netaddr -r meta/ee-requirements.txt
          /tmp/newest/bin/ansible --version
      - name: Run the integration tests on it
        run: SCALEGUARD_TEST_ANSIBLE=/tmp/newest make integration
      - name: Run its sanity tests
        if: ${{ !cancelled() }}
        run: /tmp/newest/bin/ansible-test sanity --docker
