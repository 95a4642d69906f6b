---
# Fills a pod's volume before its application starts, through an init container that waits for the files:
#
#   kubectl apply --namespace default -f files/waiting_pod.yml
#   ansible-playbook seed_init_container.yml
#
# A new directory appears whole, so the init container can wait for the directory itself.
- name: Seed a pod
  hosts: localhost
  gather_facts: false
  vars:
    k8s_namespace: default
    pod: seeded
    seed: seed/ # under files/
  tasks:
    - name: See whether the application runs already
      ferry.kube.k8s_exec:
        namespace: "{{ k8s_namespace }}"
        pod: "{{ pod }}"
        container: app
        command: test -d /data/seed
      register: seeded
      check_mode: false
      changed_when: false
      failed_when: false # any other trouble also fails the next task

    - name: Copy the seed as soon as the init container runs
      ferry.kube.k8s_cp:
        namespace: "{{ k8s_namespace }}"
        pod: "{{ pod }}"
        container: await-seed
        wait: true
        local_path: "{{ seed }}"
        contents_only: true
        remote_path: /data/seed
        no_preserve: true
      when: seeded.rc | default(1) != 0

    - name: Wait until the application has started with it
      ferry.kube.k8s_exec:
        namespace: "{{ k8s_namespace }}"
        pod: "{{ pod }}"
        container: app
        wait: true
        command: test -d /data/seed
      changed_when: false
