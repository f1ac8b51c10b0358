#!/usr/bin/env bash
# Runs a command on the first of two hosts, which are namespaces joined by a virtual cable and by nothing else.
# It writes their addresses to the file "hosts". Exits with 77 if namespaces cannot be made.
# Usage: with_two_hosts.sh <command>...
set -euo pipefail
if [[ $1 != --inside ]]; then
  unshare --net --uts ip link add name probe type veth || { echo "needs root and iproute2, for network namespaces" >&2 && exit 77; }
  exec unshare --net --uts "$0" --inside "$@"
fi

hostname first
unshare --net --uts bash -c 'hostname second; touch second.ready; exec sleep infinity' &
second=$!
trap 'kill "$second"' EXIT
until [[ -f second.ready ]]; do sleep 0.01; done
ip link add name cable type veth peer name cable netns "$second"
# shellcheck disable=SC2016  # The inner shell expands it.
plug='ip link set lo up; ip address add "$0"/24 dev cable; ip link set cable up'
bash -ec "$plug" 10.77.0.1
nsenter --target "$second" --net bash -ec "$plug" 10.77.0.2
printf '10.77.0.%s slots=1\n' 1 2 >hosts

# In the place of ssh: options, a host, and then a command for its shell.
cat >remote <<END
#!/usr/bin/env bash
while [[ \$1 == -* ]]; do shift; done
exec nsenter --target $second --net --uts bash -c "\${*:2}"
END
chmod +x remote
PRTE_MCA_plm_ssh_agent=$PWD/remote "${@:2}"
