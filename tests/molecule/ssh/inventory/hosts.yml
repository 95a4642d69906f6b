---
all:
  vars:
    ssh_port: "{{ 20000 + 10000 | random(seed=ns) }}"
    on_host: nsenter --mount=/proc/$(cat {{ work | quote }}/host.pid)/ns/mnt
  children:
    managed:
      hosts:
        login: { ansible_user: login }
        twin[1:5]: { ansible_user: login }
        exposed: { ansible_user: exposed }
      vars:
        ansible_host: 127.0.0.1
        ansible_port: "{{ ssh_port }}"
        ansible_ssh_private_key_file: "{{ work }}/key"
        ansible_ssh_common_args: -F /dev/null -o UserKnownHostsFile=/dev/null
        ansible_ssh_executable: "{{ work }}/ssh"
        ansible_sftp_executable: "{{ work }}/sftp"
        ansible_remote_tmp: /tmp/ansible-{{ ansible_become_user | default(ansible_user) }}
        ansible_async_dir: /tmp/async-{{ ansible_become_user | default(ansible_user) }}
        ansible_python_interpreter: /no/python
