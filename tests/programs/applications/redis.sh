#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A server and its clients: two that count at once, one that blocks, and a key that expires.
set -eu

client() {
	redis-cli -h 127.0.0.1 -p 7379 "$@"
}

redis-server --bind 127.0.0.1 --port 7379 --save '' --logfile log &
server=$!
until client ping >/dev/null 2>&1; do
	kill -0 $server
	sleep 0.1
done

client blpop queue 0 >popped &
popper=$!
client -r 25 incr count >/dev/null &
counter=$!
client -r 25 incr count >/dev/null
wait $counter
printf '%s\n' 'set brief 1 px 20' 'rpush queue job' | client
wait $popper
cat popped
sleep 0.05
printf '%s\n' 'get count' 'exists brief' 'save' | client
client shutdown nosave
wait $server
