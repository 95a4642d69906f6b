#!/usr/bin/env bash
# Stands in for a managed host: sshd on loopback, in mount and PID namespaces of its own, so that its users and files
# are not the machine's.
#
#   unshare --mount --pid --fork --mount-proc tools hosts host.sh PORT PYTHON
#
# It starts in the scenario's folder, and leaves there the users' key and the clients ssh and sftp. Its users:
#   login    may use sudo
#   exposed  has tcsh as its login shell, and lets its group write to its home
#   service  has no home and no login
# /tmp is noexec, and /var/log/sftp names each file that arrives.
set -euo pipefail
port=$1 python=$2
prefix=$(dirname "$(dirname "$(command -v sshd)")")
ssh-keygen -q -t ed25519 -N '' -f key
ln -s "$prefix"/bin/{ssh,sftp} .

# What a user needs of the tools goes to /mnt, as they may be in root's home.
mount -t tmpfs -o mode=755 tmpfs /mnt
mkdir /mnt/{python,ssh,etc,usr,var}
mount --bind "${python%/bin/*}" /mnt/python
mount --bind "$prefix" /mnt/ssh
cp -a /etc/. /mnt/etc/
cp -r "$prefix"/debian/usr/{bin,libexec} /mnt/usr/
[[ ! -d $prefix/debian/bin ]] || cp -r "$prefix"/debian/bin /mnt/usr/
chmod u+s /mnt/usr/bin/sudo
install -m 644 key.pub /mnt/etc/authorized_keys
install -m 600 key /mnt/etc/host_key
install -m 644 "$FERRY_TEST_KUBECONFIG" /mnt/etc/kubeconfig

mount -t overlay -o lowerdir=/mnt/usr:/usr overlay /usr
mount --bind /mnt/etc /etc
mount --bind /mnt/var /var
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs -o mode=755 tmpfs /home
mount -t tmpfs -o noexec tmpfs /tmp
cd /
mkdir /var/{empty,log} && mkdir -m 1777 /var/tmp && install -m 666 /dev/null /var/log/sftp

cat >/etc/passwd <<END
root:x:0:0::/home/root:/bin/sh
sshd:x:100:100::/var/empty:/bin/false
login:x:1001:1001::/home/login:/bin/sh
exposed:x:1002:1002::/home/exposed:/usr/bin/tcsh
service:x:1003:1003::/nonexistent:/bin/false
END
cut -d: -f1-3 /etc/passwd | sed 's/$/:/' >/etc/group
cut -d: -f1 /etc/passwd | sed 's/$/:*:::::::/' >/etc/shadow
install -d /home/root
install -d -o login /home/login
install -d -o exposed -m 775 /home/exposed
printf 'Defaults !fqdn\nlogin ALL=(ALL) NOPASSWD: ALL\n' >/etc/sudoers
printf '%s required pam_permit.so\n' auth account session >/etc/pam.d/sudo
echo "127.0.0.1 localhost $HOSTNAME" >/etc/hosts
printf '#!/bin/sh\nexec /mnt/ssh/libexec/sftp-server -e -l INFO 2>>/var/log/sftp\n' >/mnt/sftp && chmod 755 /mnt/sftp

exec /mnt/ssh/bin/sshd -D -e -f /dev/null -p "$port" -h /etc/host_key -o ListenAddress=127.0.0.1 -o PidFile=none \
  -o AuthorizedKeysFile=/etc/authorized_keys -o StrictModes=no -o MaxSessions=50 -o 'Subsystem=sftp /mnt/sftp' \
  -o SshdSessionPath=/mnt/ssh/libexec/sshd-session -o SshdAuthPath=/mnt/ssh/libexec/sshd-auth
