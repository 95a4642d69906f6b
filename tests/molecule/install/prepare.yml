---
- name: Install in each way
  hosts: localhost
  gather_facts: false
  vars:
    install: ansible-galaxy collection install
  tasks:
    - name: Install the archives
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          set -e
          {{ as_user }} galaxy {{ install }} {{ checkout | quote }}/dist/{{ archive }}.tar.gz
          {{ as_user }} full {{ install }} {{ checkout | quote }}/dist/{{ archive }}-all-platforms.tar.gz
      changed_when: true

    - name: Make an installation whose executables are those for arm64, under an emulator
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          set -e
          mkdir arm64 && cp -al full/.ansible arm64/ && cd arm64/{{ collection }}/plugins/bin
          for path in linux_amd64/*; do
            rm "$path"
            printf '#!/bin/sh\nexec %s %s "$@"\n' "$({{ tools | quote }} hosts which qemu-aarch64-static)" "$PWD/linux_arm64/${path#*/}" >"$path"
            chmod +x "$path"
          done
      changed_when: true

    # The repository has the working tree as it is now. The user's git converts line ends, as on Windows.
    - name: Install from a git URL
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          set -e
          git init --quiet repository
          git -C repository --work-tree {{ checkout | quote }} add --all
          git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgSign=false commit --quiet --message test
          {{ as_user }} git git config --global core.autocrlf true
          {{ as_user }} git {{ install }} "git+file://$PWD/repository"
      changed_when: true

    - name: Use that without Go
      ansible.builtin.command:
        chdir: "{{ work }}"
        cmd: "{{ as_user }} git {{ all_three }} --inventory a, --extra-vars way=git"
      register: refused
      changed_when: false
      failed_when: refused.rc == 0 or refused.stdout is not search("no Go on its PATH.* install --force " ~ archive ~ ".tar.gz")

    # The cluster's network is closed, so Go gets the modules that the archives were built from.
    - name: Give that user a Go that counts its runs
      ansible.builtin.shell:
        chdir: "{{ work }}"
        cmd: |
          cat >git/bin/go <<END && chmod +x git/bin/go
          #!/bin/sh
          echo "\$1" >>"$PWD/go-runs"
          GOCACHE='$(go env GOCACHE)' GOMODCACHE='$(go env GOMODCACHE)' exec '$(go env GOROOT)/bin/go' "\$@"
          END
      changed_when: true
