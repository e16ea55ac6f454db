#!/bin/sh
# cluster.sh PACKAGES FOLDER: Slurm with two nodes, from unpacked packages, with its state in FOLDER.
# It must be the first process of new network, mount, UTS and PID namespaces, where all of it ends with this script.
set -e
ip link set lo up
# With only 127.0.0.1, glibc finds no IPv4 address for Slurm.
ip address add 127.0.0.2/8 dev lo
hostname head
mkdir "$2/state"
cd "$2"
printf '127.0.0.1 localhost head\n127.0.0.2 node1\n127.0.0.3 node2\n' > hosts
mount --bind hosts /etc/hosts
mount -t overlay overlay -o "lowerdir=$1/usr:/usr" /usr
slurmctld-wlm -D &
for node in node1 node2; do
  mkdir $node
  unshare --uts --ipc --pid --fork --mount-proc sh -c "hostname $node; slurmd-wlm -D -d /usr/sbin/slurmstepd-wlm & wait" &
done
until [ "$(sinfo --noheader --format '%D %T')" = '2 idle' ]; do sleep 0.2; done
echo ready
wait
