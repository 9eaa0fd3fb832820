# SPDX-License-Identifier: GPL-2.0
"""redis-benchmark, with its 50 clients, against a redis-server in the same tree."""

from collections.abc import Iterator

from figure import Figure
from recording import compare

ADDRESS = "-h 127.0.0.1 -p 7379"
REQUESTS = 8000
SCRIPT = f"""
redis-server --bind 127.0.0.1 --port 7379 --save '' --logfile log &
until redis-cli {ADDRESS} ping 2>/dev/null; do kill -0 $!; sleep 0.1; done
redis-benchmark {ADDRESS} -q -n {REQUESTS} -t set,get,incr
count=$(redis-cli {ADDRESS} get counter:__rand_int__)
redis-cli {ADDRESS} shutdown nosave
wait $!
test "$count" -ge {REQUESTS}
"""


def run() -> Iterator[Figure]:
    return compare("redis", "", ["sh", "-ec", SCRIPT])
