---
- name: Make the folder
  ansible.builtin.file:
    path: /srv/app
    state: directory
    owner: app
    mode: "0750"
  register: app_file

- name: Write the configuration
  ansible.builtin.template:
    src: app.conf.j2
    dest: /srv/app/app.conf
    mode: "0640"
  register: app_template
  notify: Reload

- name: Copy the page
  ansible.builtin.copy:
    src: index.html
    dest: /srv/app/
    owner: app
    mode: "0644"
  register: app_copy

- name: Allow a user
  ansible.builtin.lineinfile:
    path: /srv/app/users
    line: allow app
    create: true
    mode: "0600"
  register: app_lineinfile

- name: Fetch the configuration
  ansible.builtin.fetch:
    src: /srv/app/app.conf
    dest: "{{ app_fetched }}/{{ inventory_hostname }}.conf"
    flat: true
  register: app_fetch
