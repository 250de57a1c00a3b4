---
namespace: scaleguard
name: kube
version: 1.1.0
readme: README.md
authors:
  - The scaleguard.kube contributors
description: Read-only checks that say whether adding a Kubernetes node with kubespray or kubeadm will work
license:
  - GPL-3.0-or-later
tags:
  - infrastructure
  - kubernetes
  - kubespray
  - kubeadm
  - preflight
dependencies: {}
# A pattern is matched with the whole path, and its * also matches a slash. tests/unit/test_tarball.py holds the result.
build_ignore:
  # For developers
  - .*
  - "*/.*"
  - CONTRIBUTING.md
  - Makefile
  - changelogs/config.yaml
  - changelogs/fragments
  - extensions
  - pyproject.toml
  - tests
  # What work leaves in a checkout
  - "*.log"
  - "*.orig"
  - "*.patch"
  - "*.rej"
  - "*.tar.gz"
  - "*~"
  - ansible.cfg
  - ansible_collections
  - build
  - collections
  - dist
  - inventory*
  - reports
  - uv.lock
  - venv*
