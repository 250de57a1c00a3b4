---
galaxy_info:
  author: The scaleguard.kube contributors
  description: Say whether removing nodes would work and what would be lost, and change nothing
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
