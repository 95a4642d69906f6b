---
- name: Read the outcome without the collection
  hosts: localhost
  gather_facts: false
  vars:
    files: sh -c 'cd /srv/app && stat -c "%n %a %U" . * && cat *'
  tasks:
    - name: Compare what is there with what should be
      ansible.builtin.include_tasks: ../shared/tasks/expect.yml
      vars:
        expectations:
          - name: the role's files, which agree between the plugins
            run: "{{ kubectl }} exec theirs -- {{ files }} >theirs && {{ kubectl }} exec ours -- {{ files }} | tee ours && cmp ours theirs"
            want:
              - . 750 app
              - app.conf 640 root
              - index.html 644 app
              - reloads 644 root
              - users 600 root
              - name = app
              - user = root
              - <p>Grüße</p>
              - reloaded
              - allow app
          - name: the fetched files
            run: cmp ours.conf theirs.conf && cat ours.conf
            want: [name = app, user = root]
          - name: what the keywords and our modules have left, the commands of each stream, and no executable
            run: >-
              {{ kubectl }} exec ours -- sh -c 'cd /tmp && cat became job delegated second && sort -n streams | grep -c "^$(head -n 1 streams)$" &&
              find /root /tmp /var/tmp -name "k8s_*"'
            want: [app, finished, delegated, <p>Grüße</p>, "2"]
          - name: text from the cluster, and the warning about the other connection
            run: "{{ kubectl }} exec odd -- cat /tmp/text | tr '{}' '[]' && echo && tr -s ' \\n' ' ' <listed | grep -o 'runs inside the container'"
            want: ["[[ 6 * 7 ]], [[ 6 * 7 ]]", runs inside the container]
