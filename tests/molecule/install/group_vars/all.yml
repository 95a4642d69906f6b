---
as_user: "{{ scenario | quote }}/files/as_user.sh"
all_three: ansible-playbook {{ scenario | quote }}/files/all_three.yml --extra-vars 'k8s_namespace={{ ns }} k8s_node={{ node }}'
archive: ferry-kube-{{ (lookup('ansible.builtin.file', checkout ~ '/galaxy.yml') | from_yaml).version }}
collection: .ansible/collections/ansible_collections/ferry/kube
