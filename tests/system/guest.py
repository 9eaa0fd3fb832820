# SPDX-License-Identifier: GPL-2.0
"""One booted guest, and commands run in it through tests/programs/agent.c."""

import contextlib
import dataclasses
import os
import pathlib
import select
import shlex
import struct
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
NOBODY = 65534


def _with_profiles(*names):
    return {name: ["--kernel", "6.12", "--cpus", "2" if name == "intel-hybrid" else "1",
                   "--profile", name] for name in names}


# The guests that have the faults of a real CPU. Each is named after its profile.
X86_64_PROFILES = _with_profiles("intel", "intel-haswell", "intel-fred", "intel-hybrid", "zen",
                                 "zen-speclockmap", "cloud", "cloud-amd", "cloud-no-pmu",
                                 "cloud-cpuid")
ARM64_PROFILES = _with_profiles("neoverse", "neoverse-faults", "neoverse-svc", "neoverse-little")

X86_64_GUESTS = {
    "6.12x2": ["--kernel", "6.12", "--cpus", "2"],
    "6.12x1": ["--kernel", "6.12", "--cpus", "1"],
    "6.1x2": ["--kernel", "6.1", "--cpus", "2"],
    "6.1x1": ["--kernel", "6.1", "--cpus", "1"],
    "debug": ["--kernel", "debug", "--cpus", "2"],
    "debugx1": ["--kernel", "debug", "--cpus", "1"],
    "kcsan": ["--kernel", "kcsan", "--cpus", "2"],
    "nopmu": ["--kernel", "6.12", "--cpus", "2", "--no-pmu"],
    "precise": ["--kernel", "6.12", "--cpus", "1", "--precise"],
    "latest": ["--kernel", "latest", "--cpus", "2"],
    "trixie": ["--kernel", "6.12", "--cpus", "2", "--qemu", "trixie"],
    "nopmux1": ["--kernel", "6.12", "--cpus", "1", "--no-pmu"],
    **X86_64_PROFILES,
    "zen-speclockmapx2": ["--kernel", "6.12", "--cpus", "2", "--profile", "zen-speclockmap"],
    "debug-intel": ["--kernel", "debug", "--cpus", "1", "--profile", "intel"],
    "debug-intelx2": ["--kernel", "debug", "--cpus", "2", "--profile", "intel"],
}
# QEMU's own PMU is exact only with one CPU.
ARM64_GUESTS = {
    "nopmu": ["--kernel", "6.12", "--cpus", "2", "--no-pmu"],
    "6.12x1": ["--kernel", "6.12", "--cpus", "1"],
    "6.1x1": ["--kernel", "6.1", "--cpus", "1"],
    "nopmux1": ["--kernel", "6.12", "--cpus", "1", "--no-pmu"],
    **ARM64_PROFILES,
}

ARCH = os.environ.get("IBUDGET_ARCH", "x86_64")
if ARCH == "x86_64":
    CONFIGURATIONS, PROFILES, GUEST_BUILD = X86_64_GUESTS, list(X86_64_PROFILES), BUILD
    MAIN, TWO_CPUS = "6.12x1", "6.12x2"
    STAND_INS = {}
    SLOWDOWN = 1
elif ARCH == "arm64":
    CONFIGURATIONS, PROFILES, GUEST_BUILD = ARM64_GUESTS, list(ARM64_PROFILES), BUILD / "arm64"
    MAIN, TWO_CPUS = "6.12x1", "nopmu"
    # For the guests that tests name. Every arm64 guest with a counter is precise.
    STAND_INS = {"6.12x2": MAIN, "6.1x2": "6.1x1", "precise": MAIN}
    # A busy guest's clock goes by its instructions, and falls far behind the host's.
    SLOWDOWN = 10
else:
    raise ValueError(f"IBUDGET_ARCH is {ARCH!r}; set it to x86_64 or arm64")

KNOBS = "/sys/module/vpmu/parameters"
TALLIES = "nmis", "traps", "msr_accesses"
REQUEST = struct.Struct("<5I")
REPLY = struct.Struct("<4I")
LIFETIME = 4 * 3600
# How long after a command's own timeout a silent guest is taken to have hung.
GRACE = 20


def program(name):
    """The path of a program built from tests/programs, the same on the host and in the guest."""
    return str(GUEST_BUILD / "programs" / name)


def cpus_of(name):
    return int(CONFIGURATIONS[name][3])


class GuestError(Exception):
    """The guest died or hung, or a command ran out of time."""


@dataclasses.dataclass
class Result:
    status: int  # as a shell gives it: 128 + the number of a fatal signal
    stdout: str
    stderr: str


class Guest:
    def __init__(self, name):
        self.name = name
        self.cpus = cpus_of(name)
        # QEMU translates code afresh at each new address, which is most of a short command's time.
        self.fixed_addresses = True
        self._log = tempfile.TemporaryFile()
        self._runner = subprocess.Popen(
            [ROOT / "tests/vm/run", "--arch", ARCH, *CONFIGURATIONS[name],
             "--timeout", str(LIFETIME), "--", program("agent")],
            cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        self._receive(1, LIFETIME)

    @property
    def alive(self):
        return self._runner.poll() is None

    def run(self, command, *, stdin="", user=0, timeout=60):
        """Run an argument list, or shell text, in the checkout's root as the uid `user`."""
        argv = ["sh", "-c", command] if isinstance(command, str) else [str(a) for a in command]
        args = b"".join(os.fsencode(arg) + b"\0" for arg in argv)
        data = os.fsencode(stdin)
        self._send(REQUEST.pack(user, int(timeout * 1000), self.fixed_addresses, len(args),
                                len(data)) + args + data)
        patience = SLOWDOWN * timeout + GRACE
        wait_status, timed_out, *sizes = REPLY.unpack(self._receive(REPLY.size, patience))
        stdout, stderr = (os.fsdecode(self._receive(size, patience)) for size in sizes)
        if timed_out:
            raise GuestError(f"still running after {timeout} s: {shlex.join(argv)}\n"
                             f"{stdout[-1000:]}\n{stderr[-2000:]}")
        code = os.waitstatus_to_exitcode(wait_status)
        return Result(code if code >= 0 else 128 - code, stdout, stderr)

    def check(self, command, **options):
        """Like run(), for a command that must succeed. Returns its stdout."""
        result = self.run(command, **options)
        assert result.status == 0, f"{command}: status {result.status}\n{result.stderr}"
        return result.stdout

    def pmu(self, **knobs):
        """Set knobs of the emulated PMU for a while: `with guest.pmu(skid=100):`."""
        return self.settings(KNOBS, **knobs)

    def tallies(self):
        """What the emulated PMU has seen since the boot, by name."""
        values = self.check(["cat", *(f"{KNOBS}/{name}" for name in TALLIES)]).split()
        return dict(zip(TALLIES, map(int, values)))

    @contextlib.contextmanager
    def settings(self, directory, **values):
        """Change files in a directory of /proc or /sys for a while."""
        before = self.check(["cat", *(f"{directory}/{name}" for name in values)]).split()
        self._write(directory, values.items())
        try:
            yield
        finally:
            if self.alive:
                self._write(directory, zip(values, before))

    def shut_down(self):
        """Power off. Returns the runner's complaint, or None after a clean log and unload."""
        self._send(bytes(REQUEST.size))
        try:
            self._runner.wait(120)
        except subprocess.TimeoutExpired:
            self._abandon()
        return self._complaint() if self._runner.returncode else None

    def _write(self, directory, values):
        self.check(" && ".join(f"echo {value} > {directory}/{name}" for name, value in values))

    def _send(self, data):
        # A dead runner shows at the next read, which has its log to quote.
        with contextlib.suppress(BrokenPipeError):
            self._runner.stdin.write(data)
            self._runner.stdin.flush()

    def _receive(self, size, timeout):
        deadline = time.monotonic() + timeout
        fd = self._runner.stdout.fileno()
        data = bytearray()
        while len(data) < size:
            ready, _, _ = select.select([fd], [], [], max(0, deadline - time.monotonic()))
            chunk = os.read(fd, size - len(data)) if ready else b""
            if not chunk:
                self._abandon()
                raise GuestError(f"the guest {'died' if ready else 'hung'}: {self._complaint()}")
            data += chunk
        return bytes(data)

    def _abandon(self):
        self._runner.terminate()
        self._runner.wait()

    def _complaint(self):
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        return f"tests/vm/run ({self.name}) ended with status {self._runner.returncode}\n{log}"


class Machine:
    """Keeps at most one guest up, and remembers what the runner said of those before it."""

    def __init__(self):
        self._guest = None
        self._boot_failures = {}
        self._complaints = []

    def guest(self, name):
        if self._guest and not (self._guest.name == name and self._guest.alive):
            self._shut_down()
        if name in self._boot_failures:
            raise GuestError(self._boot_failures[name])
        if not self._guest:
            try:
                self._guest = Guest(name)
            except GuestError as error:
                self._boot_failures[name] = str(error)
                raise
        return self._guest

    def verdict(self):
        """Power off, and hand over the complaints that have not been reported yet."""
        if self._guest:
            self._shut_down()
        complaints, self._complaints = self._complaints, []
        return "\n".join(complaints)

    def _shut_down(self):
        complaint, self._guest = self._guest.shut_down(), None
        if complaint:
            self._complaints.append(complaint)
