---
- name: Try the artifacts as a user without the collection would, given their URLs
  hosts: all
  gather_facts: false
  tasks:
    - name: Try each file
      ansible.builtin.uri:
        url: "{{ item }}"
        method: HEAD
      loop: "{{ scaleguard_file_urls }}"

    - name: Try the manifest of each image
      ansible.builtin.uri:
        url: "{{ item }}"
        method: HEAD
        headers:
          Accept: >-
            application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json,
            application/vnd.docker.distribution.manifest.v2+json
      loop: "{{ scaleguard_image_urls }}"
