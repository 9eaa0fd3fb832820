# SPDX-License-Identifier: GPL-2.0
"""One boot of the guest, and the verdict on it."""

import contextlib
import re
import shutil
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import host
from .host import BUILD, Failure
from .kernels import Kernel
from .profiles import Pmu, Profile
from .streams import Streams

MAX_CPUS = 8
PMU_MEMORY = 8192
# Built for the host, whatever the guest is.
STALE_CODE_PLUGIN = BUILD / "vm/stale_code.so"
KERNEL_ARGUMENTS = [
    # The first warning ends the run, so that it shows beside what caused it.
    "panic_on_warn=1", "oops=panic", "panic=-1", "panic_print=0xc0", "loglevel=5",
    "printk.devkmsg=on", "kunit.enable=1",
    # Time that buys a throw-away guest nothing.
    "nokaslr", "mitigations=off", "init_on_alloc=0", "cryptomgr.notests", "audit=0", "lsm=yama",
    "rcupdate.rcu_expedited=1", "random.trust_cpu=on", "initcall_blacklist=jent_mod_init",
]
FINISHED = "guest: finished"
COMPLAINT = re.compile(r"WARNING:|BUG:|UBSAN:|Oops|Kernel panic|Call Trace:|INFO: task "
                       r"|detected stall|NMI received|unreferenced object|guest: failed")
LOG_LINES = 200
POLL_SECONDS = 0.2
PANIC_SECONDS = 10


@dataclass(frozen=True)
class Boot:
    kernel: Kernel
    profile: Profile
    initramfs: Path
    shared: Path
    cpus: int
    precise: bool


def run(boot: Boot, scratch: Path, timeout: float) -> int:
    """Return the command's exit status, or raise Failure if anything else went wrong."""
    machine = boot.kernel.machine
    if not shutil.which(machine.qemu[0]):
        raise Failure(f"{machine.qemu[0]} is missing: run scripts/install-deps "
                      + (machine.debian_arch if machine.foreign else "guest"))
    log = scratch / "console"
    port, qemu_port = socket.socketpair()
    monitor, qemu_monitor = socket.socketpair()
    fds = qemu_port.fileno(), qemu_monitor.fileno()
    with qemu_port, qemu_monitor, log.open("ab") as output:
        qemu = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *_command(boot, scratch, log, *fds)],
            stdin=subprocess.DEVNULL, stdout=output, stderr=output, pass_fds=fds,
            start_new_session=True)
    streams = Streams(port)
    streams.start()
    try:
        in_time = _wait(qemu, streams, timeout)
        if not in_time:
            # The kernel panics at an NMI that nobody claims, and says where each CPU was.
            with contextlib.suppress(OSError):
                monitor.sendall(b"nmi\n")
            _wait(qemu, streams, PANIC_SECONDS)
    finally:
        qemu.kill()
        qemu.wait()

    text = log.read_text(errors="replace")
    if streams.output_error:
        raise Failure(f"cannot pass on the command's output: {streams.output_error.strerror}")
    if not in_time:
        raise _failure(f"the guest hung, or needs more than --timeout {timeout:g}", text)
    streams.join()
    if complaint := COMPLAINT.search(text):
        raise _failure("the guest's log has a complaint", text, complaint.start())
    if streams.status is None or FINISHED not in text:
        raise _failure("the guest ended early", text)
    return streams.status


def _wait(qemu: subprocess.Popen[bytes], streams: Streams, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not streams.output_error:
        with contextlib.suppress(subprocess.TimeoutExpired):
            qemu.wait(POLL_SECONDS)
            return True
    return False


def _failure(cause: str, log: str, position: int | None = None) -> Failure:
    """Quote the log from a little before `position`, or else its end."""
    lines = log.splitlines()
    first = len(lines) - LOG_LINES if position is None else log.count("\n", 0, position) - 20
    return Failure("\n".join([f"{cause}. Its log:", *lines[max(first, 0):][:LOG_LINES]]))


def _command(boot: Boot, scratch: Path, log: Path, port: int, monitor: int) -> list[str]:
    export = "local,security_model=none,multidevs=remap"
    machine = boot.kernel.machine
    return [
        *machine.qemu, *_cpu(boot), *_pmu_arguments(boot.profile, scratch / "pmu"),
        *(["-plugin", _quote(STALE_CODE_PLUGIN)] if boot.cpus > 1 else []),
        "-smp", str(boot.cpus), "-m", boot.kernel.memory,
        "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
        "-kernel", str(boot.kernel.image), "-initrd", str(boot.initramfs),
        "-append", " ".join([*machine.kernel_arguments, *boot.profile.kernel_arguments,
                             *KERNEL_ARGUMENTS]),
        "-chardev", f"file,id=console,append=on,path={_quote(log)}", "-serial", "chardev:console",
        "-chardev", f"socket,id=monitor,fd={monitor}", "-mon", "monitor",
        "-chardev", f"socket,id=streams,fd={port}",
        "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=streams",
        "-fsdev", f"{export},id=host,path=/,readonly=on",
        "-device", "virtio-9p-pci,fsdev=host,mount_tag=host",
        "-fsdev", f"{export},id=shared,path={_quote(boot.shared)}",
        "-device", "virtio-9p-pci,fsdev=shared,mount_tag=shared",
    ]


def _cpu(boot: Boot) -> list[str]:
    """QEMU's PMU counts instructions only under -icount, where each takes a nanosecond."""
    profile = boot.profile
    if profile.pmu is Pmu.QEMU:
        return ["-cpu", profile.cpu, "-accel", "tcg", "-icount", "shift=0"]
    return ["-cpu", profile.cpu + ",pmu=off" * (profile.pmu is Pmu.NONE), *_accelerator(boot)]


def _accelerator(boot: Boot) -> list[str]:
    tcg = "tcg,thread=multi"
    if not boot.precise:
        return ["-accel", tcg]
    if b"one-insn-per-tb" in host.run(boot.kernel.machine.qemu[0], "-help"):
        return ["-accel", f"{tcg},one-insn-per-tb=on"]
    return ["-accel", tcg, "-singlestep"]


def _pmu_arguments(profile: Profile, registers: Path) -> list[str]:
    if not profile.plugin:
        return []
    registers.write_bytes(bytes(PMU_MEMORY))
    return [
        "-plugin",
        f"{_quote(profile.plugin)},registers={_quote(registers)},driver={profile.pmu.name.lower()}",
        "-object",
        f"memory-backend-file,id=pmu,mem-path={_quote(registers)},size={PMU_MEMORY},share=on",
        "-device", "ivshmem-plain,memdev=pmu",
    ]


def _quote(path: Path) -> str:
    return str(path).replace(",", ",,")
