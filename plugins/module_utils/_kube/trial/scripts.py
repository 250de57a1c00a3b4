# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the test pods run. It needs no more than BusyBox, with either of its two kinds of nc.

Kubernetes would make one dollar sign of two, and put a variable's value in place of $(NAME).
"""

from __future__ import annotations

NO_SERVICE, NO_DNS, NO_TOOL = 71, 72, 73
PORT = 8080
PATIENCE = 20
"""Seconds for which a call is repeated, as routes, Services and policies take a moment to reach a new node."""
SMALLEST = 576

SMOKE = f"""
patiently() {{ for try in 1 2 3 4 5; do "$@" </dev/null >/dev/null 2>&1 && return; sleep 1; done; return 1; }}
command -v nc >/dev/null || exit {NO_TOOL}
patiently nc -w 2 "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT" || exit {NO_SERVICE}
[ "$1" = dns ] || exit 0
command -v nslookup >/dev/null || exit {NO_TOOL}
while read -r key first rest; do [ "$key" = search ] && domain=$first; done <"$2"
patiently nslookup "kubernetes.$domain." || exit {NO_DNS}
"""

# Another nc may come first in the path, and lack -e.
_TOOLS = f"""
command -v busybox >/dev/null && busybox=busybox
for tool in nc timeout dd awk date; do command -v $tool >/dev/null || exit {NO_TOOL}; done
"""

# It answers each line. Its log has the sources of half-open connections, which show a drop in one direction.
LISTEN = f"""{_TOOLS}
$busybox nc -ll -p {PORT} -e sh -c 'while read -r line; do echo ok; done' &
while sleep 1; do
  kill -0 $! || exit {NO_TOOL}
  awk '$4 == "03" {{ print $3 }}' /proc/net/tcp*
done
"""

# Its arguments are the file for its results, and then `dns`, `api` or an address for each call. dd sends a line in one
# write, so that a line of the right length is one packet of the full size. The headers have TCP's timestamps.
CALL = f"""{_TOOLS}
results=$1; shift
read -r mtu </sys/class/net/eth0/mtu || exit {NO_TOOL}
end=$(($(date +%s) + {PATIENCE}))
talk='for size; do
  printf "%${{size}}s\\n" "" | dd obs=65536 2>/dev/null
  read -r reply && [ "$reply" = ok ] || exit 1
done'
patiently() {{ until "$@" >/dev/null 2>&1; do [ "$(date +%s)" -lt $end ] || return; sleep 1; done; }}
send() {{ timeout 2 $busybox nc "$address" {PORT} -e sh -c "$talk" talk "$@"; }}
send_full() {{ send $((mtu - headers)) $((3 * mtu)); }}
largest() {{
  low={SMALLEST} high=$mtu
  while [ $((high - low)) -gt 1 ]; do
    middle=$(((low + high) / 2))
    if send $((middle - headers)); then low=$middle; else high=$middle; fi
  done
  echo $low
}}
pod() {{
  case $address in *:*) headers=73 ;; *) headers=53 ;; esac
  patiently send 1 || return
  if send_full || send_full || send_full || {{ size=$(largest); send_full; }}; then echo yes; else echo $size; fi
}}
dns() {{
  command -v nslookup >/dev/null || {{ echo untried; return; }}
  domain=$(awk '$1 == "search" {{ print $2 }}' /etc/resolv.conf)
  patiently timeout 3 nslookup "kubernetes.$domain." && echo yes
}}
api() {{ patiently timeout 2 $busybox nc "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT" -e true && echo yes; }}
number=0
for address; do
  case $address in dns | api) call=$address ;; *) call=pod ;; esac
  echo "$number $mtu $($call || echo no)" >>"$results" &
  number=$((number + 1))
done
wait
"""
