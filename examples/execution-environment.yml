---
# An execution environment with ferry.kube, for AWX and ansible-navigator. It needs ansible-builder 3.
# Copy an archive of the collection next to this file, as ferry-kube.tar.gz, and run:
#
#   ansible-builder build --tag ferry-kube-ee
#
# An image for arm64 needs ferry-kube-VERSION-all-platforms.tar.gz. The other archive runs only on amd64.
version: 3

images:
  base_image:
    name: quay.io/centos/centos:stream9

additional_build_files:
  - src: ferry-kube.tar.gz
    dest: archives

dependencies:
  # The base image's own Python, 3.9, is too old for ansible-core 2.16 and later.
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core~=2.20.0
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: archives/ferry-kube.tar.gz
        type: file
  system:
    - openssh-clients [platform:rpm] # only for tasks that run on managed hosts
