---
- name: Read the outcome without the collection
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare what is there with what should be
      ansible.builtin.include_tasks: ../shared/tasks/expect.yml
      vars:
        expectations:
          - name: the traces of each way, and the pods that are left
            run: "{{ kubectl }} exec app -- sh -c 'cd /tmp; echo *-ran; grep . *-a; cat git-? | wc -c' && {{ kubectl }} get pods --output name"
            want: [arm64-ran full-ran galaxy-ran git-ran, "arm64-a:arm64", "full-a:full", "galaxy-a:galaxy", "git-a:git", "36", pod/app]
          - name: the README's first playbook
            run: >-
              sed -n '/^```yaml/,/^```$/{/^```$/q; /```/d; s/namespace: default, pod: hello/namespace: {{ ns }}, pod: app/; p}'
              {{ checkout | quote }}/README.md >full/hello.yml &&
              {{ as_user }} full ansible-playbook --inventory localhost, hello.yml 2>&1 | grep -oE 'WARNING.*|"greeting.*'
            want: ['"greeting.stdout": "Hello"']
          - name: the checksums
            run: cd {{ checkout | quote }}/dist && sha256sum --check SHA256SUMS | grep -F {{ archive }} | LC_ALL=C sort
            want: ["{{ archive }}-all-platforms.tar.gz: OK", "{{ archive }}.tar.gz: OK"]
          - name: the Galaxy archive's size and platforms
            run: find {{ checkout | quote }}/dist/{{ archive }}.tar.gz -size -20000000c -printf 'fits\n' && ls galaxy/{{ collection }}/plugins/bin
            want: [fits, linux_amd64]
          - name: what an archive takes of files that lie about
            run: >-
              git clone --quiet repository used && cd used && mkdir examples/backups && touch kubeconfig examples/backups/shop.dump &&
              scripts/pack dist/ferry-kube-used.tar.gz >&2 && tar -tzf dist/*.gz | grep -E '^(README.md|kubeconfig)$|backups' && rm -rf "$PWD"
            want: [README.md]
          - name: what the other's executables were built for, and with
            run: >-
              for dir in full/{{ collection }}/plugins/bin/*; do
              echo ${dir##*/} $(go version -m $dir | grep -oE '(CGO_ENABLED|GOOS|GOARCH|vcs)=.*' | sort | uniq -c); done
            want:
              - darwin_amd64 3 CGO_ENABLED=0 3 GOARCH=amd64 3 GOOS=darwin
              - darwin_arm64 3 CGO_ENABLED=0 3 GOARCH=arm64 3 GOOS=darwin
              - linux_amd64 3 CGO_ENABLED=0 3 GOARCH=amd64 3 GOOS=linux
              - linux_arm64 3 CGO_ENABLED=0 3 GOARCH=arm64 3 GOOS=linux
          - name: the runs of Go, and what each user's cache holds
            run: cat go-runs && ls -d */.cache/ferry.kube/* | sed 's/-linux_amd64-.*//'
            want:
              - build
              - git/.cache/ferry.kube/build-linux_amd64.lock
              - git/.cache/ferry.kube/k8s_cp
              - git/.cache/ferry.kube/k8s_drain
              - git/.cache/ferry.kube/k8s_exec
          - name: that build, against the archive's from another path
            run: for path in galaxy/{{ collection }}/plugins/bin/*/*; do cmp $path git/.cache/ferry.kube/${path##*/}-* && echo same; done
            want: [same, same, same]
          - name: an installation on a noexec mount, with a task from the command line
            run: >-
              unshare --mount sh -ec 'mount --bind -o noexec galaxy/.ansible galaxy/.ansible; exec "$@"' - {{ as_user }} galaxy
              ansible localhost -m ferry.kube.k8s_exec -a 'namespace={{ ns }} pod=app command=hostname' | grep -o '"stdout":.*' &&
              ls galaxy/.cache/ferry.kube | cut -d- -f1
            want: ['"stdout": "app\n",', k8s_exec]
          - name: what ansible-doc shows, with no warning
            run: >-
              {{ as_user }} galaxy ansible-doc ferry.kube.k8s_{cp,drain,exec} 2>&1 |
              grep -oE '^(OPTIONS|ATTRIBUTES|EXAMPLES|RETURN VALUES)|(check|diff)_mode:|^[- ]{2,3}(kubeconfig|log_file)\b|WARNING|ERROR' |
              tr -d ' -' | xargs -n 8
            want: "{{ ['OPTIONS kubeconfig log_file ATTRIBUTES check_mode: diff_mode: EXAMPLES RETURNVALUES'] * 3 }}"
