---
- name: Read the outcome without the collection
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare what is there with what should be
      ansible.builtin.include_tasks: ../shared/tasks/expect.yml
      vars:
        expectations:
          - name: the traces of the commands, and the pods that are left
            run: "{{ kubectl }} exec app -- sh -c 'cd /tmp; echo ran-*' && {{ kubectl }} get pods --output name"
            want: [ran-exposed ran-login ran-nobody ran-replaced ran-twin1 ran-twin2 ran-twin3 ran-twin4 ran-twin5, pod/app]
          - name: the file that went up, down and up again
            run: "{{ kubectl }} exec app -- cat /tmp/again | cmp - key && {{ on_host }} stat -c %U /tmp/downloaded"
            want: [service]
          - name: the caches
            run: >-
              {{ on_host }} find /home /var/tmp /tmp -name 'k8s_*-*' -printf '%u %m %p\n' | sed -E 's/-[0-9a-f]{64}$//' |
              tr '{}' '<>' | LC_ALL=C sort -k 3
            want:
              - exposed 700 /home/<<6*7>>/ferry.kube/k8s_exec
              - exposed 755 /home/exposed/.cache/ferry.kube/k8s_exec
              - login 700 /home/login/.cache/ferry.kube/k8s_drain
              - login 700 /home/login/.cache/ferry.kube/k8s_exec
              - root 700 /home/root/.cache/ferry.kube/k8s_cp
              - service 755 /var/tmp/ferry.kube-1002/k8s_exec
              - service 700 /var/tmp/ferry.kube-1003/k8s_cp
          - name: what was sent, once for each of those that are ours, and once more for the one that was cut
            run: "{{ on_host }} cat /var/log/sftp | sed -nE 's|^open .*/(k8s_[a-z]+)-[0-9a-f]{64}\" .*|\\1|p'"
            want: [k8s_exec, k8s_cp, k8s_cp, k8s_drain, k8s_exec, k8s_exec]
          - name: what the search for a cache has left in a shared folder
            run: "{{ on_host }} ls /var/tmp --ignore 'ansible-tmp-*'" # Ansible leaves those of an async job under become
            want: [ferry.kube-1002, ferry.kube-1003]
          - name: whether a planted file ran, and the mount of /tmp
            run: "{{ on_host }} find /tmp -name planted-ran && findmnt --task $(cat host.pid) -no OPTIONS /tmp | grep -o noexec"
            want: [noexec]
          - name: the controller's level in the host's log, and no attempt at the controller's file
            run: "{{ on_host }} grep -m 1 -o '\"@level\":\"trace\"' /tmp/service.log && test -s ansible.log && ! grep 'cannot be written' ansible.log"
            want: ['"@level":"trace"']
