# SPDX-License-Identifier: GPL-2.0
"""Runs of whole applications, each in a fresh directory at one path in the guest's memory."""

import dataclasses
import shlex

HOME = "/tmp/ibudget-workspace"
DIRECTORY = f"{HOME}/work"
SCHEDULE = f"{HOME}/schedule"
REPORT = f"{HOME}/report"
# Has whatever a run starts, so that no daemon outlives it.
GROUP = "/sys/fs/cgroup/ibudget-workspace"
# The clock is the guest's uptime. A run that timeout(1) has to kill ends with 137, as others may.
RUN = f"""
mkdir -p {GROUP} && cd {DIRECTORY} || exit
read -r start _ </proc/uptime
(echo 0 >{GROUP}/cgroup.procs && exec timeout --foreground --kill-after 5 "$@") </dev/null
status=$?
read -r end _ </proc/uptime
echo 1 >{GROUP}/cgroup.kill
while grep -q 'populated 1' {GROUP}/cgroup.events; do sleep 0.1; done
printf '\\n%s %s' "$start" "$end" >&2
exit $status
"""


@dataclasses.dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool

    @property
    def ending(self):
        return (f"still running after {self.seconds:.0f} s" if self.timed_out
                else f"status {self.status}")

    def complaint(self, lines=12):
        return "\n".join([self.ending, *self.stderr.splitlines()[-lines:]])


def write_file(name, text):
    """Shell text that makes a file."""
    return f"printf %s {shlex.quote(text)} >{name}"


def forget(guest):
    """Remove the schedule, and all else that earlier runs have left."""
    guest.check(["rm", "-rf", HOME])


def run(guest, setup, command, timeout):
    """Fill an empty DIRECTORY by the shell text `setup`, and run the argument list there.

    A run that is out of time is returned too, with all that it has printed.
    """
    guest.check(["sh", "-e"], timeout=120,
                stdin=f"rm -rf {DIRECTORY}\nmkdir -p {DIRECTORY}\ncd {DIRECTORY}\n{setup}\n")
    timeout = round(timeout)
    result = guest.run(["sh", "-c", RUN, "sh", timeout, *command], timeout=timeout + 30)
    stderr, _, times = result.stderr.rpartition("\n")
    assert times, result
    start, end = map(float, times.split())
    return Run(result.status, result.stdout, stderr, end - start,
               result.status != 0 and end - start >= timeout - 0.01)
