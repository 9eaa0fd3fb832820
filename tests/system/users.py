# SPDX-License-Identifier: GPL-2.0
"""A guest whose device is open to all, for the programs of tests/programs/safety."""

import contextlib
import re

from guest import ROOT, program

USER = 1001
OTHER = 1002
SECRETS = "/dev/shm/secrets"
LIMITS = "/sys/module/ibudget/parameters"

INSTALL_SECRETS = f"""set -e; test ! -d {SECRETS} || exit 0
    mkdir -m 755 {SECRETS}; cd {SECRETS}; secret={program("safety/secret")}
    install -m 4755 $secret setuid-root
    install -m 4755 -o {OTHER} $secret setuid-other
    install -m 2755 -g {OTHER} $secret setgid
    install -m 4755 -o {USER} -g {USER} /bin/sh own-setuid-sh
    install -m 711 $secret unreadable
    install $secret capabilities; setcap cap_net_raw=p capabilities"""


def cases(*names):
    """Each CASE of these programs, as PROGRAM/CASE."""
    return [f"{name}/{case}" for name in names
            for source in ROOT.glob(f"tests/programs/**/safety/{name}.c")
            for case in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.M)]


def run_case(guest, case, **options):
    name, case = case.split("/")
    guest.check([program(f"safety/{name}"), case], **options)


@contextlib.contextmanager
def open_to_all(guest):
    guest.check(f"chmod 666 /dev/ibudget; {INSTALL_SECRETS}")
    try:
        yield
    finally:
        if guest.alive:
            guest.check("chmod 660 /dev/ibudget")
