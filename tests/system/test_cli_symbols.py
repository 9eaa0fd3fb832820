# SPDX-License-Identifier: GPL-2.0
"""A location is the right code or an error, and is looked up once."""

import json
import re
import struct
import subprocess

import pytest

import arch
import schedules
from cli import after, assert_error, line_of, report, sled_offset
from guest import NOBODY, ROOT, program

pytestmark = pytest.mark.guests("6.12x1")
TOOLS = arch.OBJCOPY.removesuffix("objcopy")
GCC, GXX = f"{TOOLS}gcc", f"{TOOLS}g++"
CLANG = f"clang --target={arch.SOURCES.name}-linux-gnu"
HOST, PLUGIN = program("cli/host"), program("cli/plugin")
REPEATER = program("cli/repeater")
LIBRARY = "-shared -fPIC -fno-semantic-interposition"
AS_NOBODY = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
STEP_LINE = f"copies.c:{line_of('the line of step', 'copies.c')}"
TICK_LINE = f"repeater.c:{line_of('the line of tick', 'repeater.c')}"


def build(path, source, compiler):
    subprocess.run([*compiler.split(), "-g", "-O2", "-o", path.name,
                    ROOT / "tests/programs/cli" / source], cwd=path.parent, check=True)
    return path


def objcopy(path, *arguments):
    subprocess.run([arch.OBJCOPY, *arguments], cwd=path.parent, check=True)


def address_of(path, name):
    listing = subprocess.check_output([arch.NM, path], text=True)
    return int(re.search(rf"^(\w+) [Tt] {name}$", listing, re.M)[1], 16)


def replay(guest, scratch, command, *lines):
    return guest.run(["ibudget", "replay", schedules.write(scratch / "s", command, *lines)])


@pytest.mark.parametrize("compiler, name", [
    (f"{GCC} -gsplit-dwarf", "step"),
    (f"{GCC} -gsplit-dwarf -gdwarf-4", "step"),
    (f"{GCC} -flto", "step"),
    (f"{CLANG} -gsplit-dwarf", "step"),
    (f"{GXX} -flto", "_ZN5space4stepEi"),
    (f"{GXX} -DLINKAGE=static", "_ZN5spaceL4stepEi"),
    (f"{CLANG} -x c++", "_ZN5space4stepEi"),
], ids=["split", "split-4", "lto", "clang", "c++-lto", "c++-static", "clang++"])
def test_every_inlined_copy_is_an_arrival(guest, scratch, compiler, name):
    app = build(scratch / "app", "copies.c", compiler)
    assert report(guest, 0, "--from", name, app)[1]["symbol"] == "first"
    result = replay(guest, scratch, [app], f"run T1 until {name} hit 3", f"run T1 until {name}")
    assert result.status == 125 and re.search(r"/s:4: .* exit", result.stderr), result


def test_inlined_copy_in_a_library(guest, scratch):
    library = build(scratch / "library", "copies.c", f"{GCC} {LIBRARY}")
    assert report(guest, 0, "--from", "step", HOST, library)[1]["symbol"] == "first"


def remove_dwo(app):
    build(app, "copies.c", f"{GCC} -gsplit-dwarf")
    next(app.parent.glob("*.dwo")).unlink()


def outdate_dwo(app):
    build(app, "copies.c", f"{GXX} -gsplit-dwarf").rename(app.parent / "kept")
    build(app, "copies.c", f"{GCC} -gsplit-dwarf")
    (app.parent / "kept").rename(app)
    objcopy(app, "--redefine-sym=_ZN5space4stepEi=step", app)


def compress_unknowably(path):
    """With a method that no libelf has, as zstd is to those before 0.189."""
    objcopy(path, "--compress-debug-sections=zlib", path)
    listing = subprocess.check_output([arch.OBJDUMP, "-h", path], text=True)
    with open(path, "r+b") as file:
        file.seek(int(re.search(r"\.debug_info(?: +\w+){3} +(\w+)", listing)[1], 16))
        assert file.read(4) == struct.pack("<I", 1)
        file.seek(-4, 1)
        file.write(struct.pack("<I", 99))


def compress(app):
    compress_unknowably(build(app, "copies.c", GCC))


def compress_debug_file(app):
    objcopy(app, "--only-keep-debug", build(app, "copies.c", GCC), "app.debug")
    compress_unknowably(app.parent / "app.debug")
    objcopy(app, "--strip-debug", "--add-gnu-debuglink=app.debug", app)


@pytest.mark.parametrize("spoil, cause", [
    (remove_dwo, ".dwo, which is missing"), (outdate_dwo, "of another build"),
    (compress, "is compressed"), (compress_debug_file, "is compressed"),
], ids=["missing-dwo", "stale-dwo", "compressed", "compressed-debug-file"])
def test_debug_information_that_cannot_be_read(guest, scratch, spoil, cause):
    app = scratch / "app"
    spoil(app)
    assert_error(after(guest, 0, "--from", "step", app), 125, cause, "step+0")
    result = replay(guest, scratch, [app], "run T1 until step")
    assert result.status == 125 and cause in result.stderr, result
    assert report(guest, 0, "--from", "step+0", app)[1]["symbol"] == "step"
    if "compressed" in cause:
        assert_error(after(guest, 0, "--from", STEP_LINE, app), 125, cause)
    else:
        assert report(guest, 0, "--from", STEP_LINE, app)[1]["symbol"] == "first"


def test_debug_file_of_another_build(guest, scratch):
    app = build(scratch / "app", "copies.c", GCC)
    objcopy(app, "--only-keep-debug", PLUGIN, "app.debug")
    objcopy(app, "--strip-debug", "--add-gnu-debuglink=app.debug", app)
    assert_error(after(guest, 0, "--from", STEP_LINE, app), 125, "app.debug does not have")


def test_lines_of_a_function_that_the_linker_dropped(guest, scratch):
    """They begin at address 0, and there are enough of them to reach the program's code."""
    (scratch / "unused.c").write_text(
        "volatile int n; void unused(void) {\n" + "n++;\n" * 1000 + "}\n")
    app = build(scratch / "app", "copies.c", f"{GCC} -pie -fPIE -Wl,--gc-sections unused.c")
    rows = subprocess.check_output([arch.OBJDUMP, "--dwarf=decodedline", app], text=True)
    line = next(line for line, address in re.findall(r"^unused.c +(\d+) +(0x\w+)", rows, re.M)
                if int(address, 16) >= address_of(app, "first"))
    assert_error(after(guest, 0, "--from", f"unused.c:{line}", app), 125, "last code")
    assert report(guest, 0, "--from", "first", app)[1]["file"].endswith("copies.c")


@pytest.fixture
def twins(guest, scratch):
    """Runs a script in a directory of the guest's overlayfs that has two builds, real and decoy.

    In it, start COMMAND sets $pid, and look ARGUMENT... runs the tool on it as an ordinary user.
    """
    def run(flags, script):
        for name, more in ("real", ""), ("decoy", "-DSWAPPED"):
            build(scratch / name, "twins.c", f"{GCC} -fno-toplevel-reorder {flags} {more}")
        assert address_of(scratch / "real", "wanted") == address_of(scratch / "decoy", "neighbour")
        return guest.run(f"""cd $(mktemp -d); chmod 755 .; cp {scratch}/* .; mkfifo fifo
            mode=$(stat -c %a /dev/ibudget); chmod 666 /dev/ibudget
            trap 'kill -9 $pid 2>/dev/null; chmod $mode /dev/ibudget; rm -r $PWD' EXIT
            start() {{ "$@" >fifo & pid=$!; read ready <fifo; }}
            look() {{ {AS_NOBODY} ibudget "$@" --json -o - -p $pid; }}
            {script}""")
    return run


STOP_AT_WANTED = "--after 0 --from wanted --then kill"


def assert_at_wanted(result, scratch):
    assert result.status == 124, result
    stop = json.loads(result.stdout)
    assert (stop["symbol"], stop["offset"]) == ("wanted", 0)
    assert int(stop["pc"], 16) % 4096 == address_of(scratch / "real", "wanted") % 4096
    return stop


ELSEWHERE = {
    "namespace": "mount --bind real decoy; exec",
    "chroot": "mkdir jail; mount --rbind / jail; mount --bind real jail$PWD/decoy; "
              "exec chroot jail",
}


@pytest.mark.parametrize("flags, runner, where", [
    ("", "", "namespace"),
    (LIBRARY, HOST, "chroot"),
    (f"{LIBRARY} -Wl,--build-id=none", HOST, "namespace"),
], ids=["program", "library-in-chroot", "library-without-build-id"])
def test_file_of_another_mount_namespace(twins, scratch, flags, runner, where):
    result = twins(flags, f"""
        start unshare -m sh -c '{ELSEWHERE[where]} {AS_NOBODY} {runner} $PWD/decoy'
        look {STOP_AT_WANTED}""")
    assert_at_wanted(result, scratch)


def test_debug_files_of_another_mount_namespace(twins, scratch):
    result = twins("", f"""
        start unshare -m sh -ec 'mkdir only; mount -t tmpfs none only; cd only
            objcopy --only-keep-debug ../real app.debug
            objcopy --strip-all --add-gnu-debuglink=app.debug ../real app; exec {AS_NOBODY} ./app'
        look {STOP_AT_WANTED}""")
    assert assert_at_wanted(result, scratch)["file"].endswith("twins.c")


def test_trace_in_another_mount_namespace(twins, scratch):
    result = twins("", f"""
        start unshare -m sh -c '{ELSEWHERE["namespace"]} {AS_NOBODY} $PWD/decoy'
        look trace --thread T1 --count 300""")
    starts = {int(line["pc"], 16) % 4096 for line in map(json.loads, result.stdout.splitlines())
              if (line["symbol"], line["offset"]) == ("wanted", 0)}
    assert starts == {address_of(scratch / "real", "wanted") % 4096}


@pytest.mark.random_addresses
def test_program_that_is_replaced_while_it_runs(twins, scratch):
    result = twins("", f"start {AS_NOBODY} ./real; mv decoy real; look {STOP_AT_WANTED}")
    assert_at_wanted(result, scratch)


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_library_that_is_replaced_takes_root(twins, scratch, flags):
    result = twins(f"{LIBRARY} {flags}", f"""start {AS_NOBODY} {HOST} ./real; mv decoy real
        look {STOP_AT_WANTED}; [ $? = 125 ] && ibudget {STOP_AT_WANTED} --json -o - -p $pid""")
    assert "real, which has been deleted or replaced" in result.stderr
    assert_at_wanted(result, scratch)


def test_library_that_is_installed_again(twins, scratch):
    result = twins(LIBRARY, f"""start {AS_NOBODY} {HOST} ./real; cp real new; mv new real
                                look {STOP_AT_WANTED}""")
    assert_at_wanted(result, scratch)


@pytest.mark.guests("6.12x1", "6.12x2")
@pytest.mark.parametrize("mode, thread", [("load", "T1"), ("lend", "T2"), ("relay", "T3")])
def test_library_that_another_thread_loads(guest, scale, mode, thread):
    """The load races with the tool's first look at a new thread."""
    for _ in range(scale(4, 100)):
        _, stop = report(guest, 0, "--thread", thread, "--from", "sled", program("cli/delegator"),
                         mode, PLUGIN)
        assert (stop["thread"], stop["symbol"], stop["offset"]) == (thread, "sled", 0)


def test_library_that_another_thread_of_an_attached_process_loads(guest):
    result = guest.run(f"""cd $(mktemp -d); mkfifo fifo
        {program("cli/delegator")} signal {PLUGIN} >fifo & pid=$!; read ready <fifo
        ibudget --after 0 --from sled --then kill -p $pid & tool=$!
        until ibudget list | grep -q 'T2 .* followed'; do sleep 0.05; done
        kill -USR1 $pid; wait $tool""")
    assert result.status == 124 and "from sled at sled" in result.stderr, result


def test_ifunc_that_another_thread_binds(guest):
    _, stop = report(guest, 0, "--from", arch.IFUNC, program("cli/delegator"), "bind")
    assert stop["outcome"] == "expired"
    assert ord("z") in [int(value, 16) for value in stop["regs"].values()]


def two_libraries_at_one_address(guest, scratch):
    """The command of a program that loads and deletes them in turn. Only the first has sled()."""
    objcopy(scratch / "other", "--redefine-sym=sled=neighbour", PLUGIN, "other")
    guest.check(f"cp {PLUGIN} /dev/shm/first; cp {scratch}/other /dev/shm")
    return [program("count/unloader"), "/dev/shm/first", "plugin_run", "/dev/shm/other",
            "plugin_run"]


def test_until_does_not_count_the_next_library_at_that_address(guest, scratch):
    result = replay(guest, scratch, two_libraries_at_one_address(guest, scratch),
                    "run T1 until sled hit 2")
    assert result.status == 125 and re.search(r"/s:3: .* exit", result.stderr), result


def test_landmark_in_the_next_library_at_that_address(guest, scratch):
    start = address_of(PLUGIN, "sled") + sled_offset(1)
    result = replay(guest, scratch, two_libraries_at_one_address(guest, scratch),
                    "run T1 until sled", f"run T1 1 at first+{start:#x}",
                    "run T1 until neighbour", f"run T1 1 at first+{start:#x}")
    assert result.status == 125 and re.search(r"/s:6: .*neighbour", result.stderr), result


def spied(guest, command):
    """The calls of libdw that the command makes."""
    return guest.check(f"""export SPY_LOG=$(mktemp)
        LD_PRELOAD={program("cli/libdw_spy")} ibudget {command} >&2; status=$?
        cat $SPY_LOG; rm $SPY_LOG; exit $status""")


@pytest.mark.parametrize("location, letter", [("tick", "f"), (TICK_LINE, "l")])
def test_location_is_looked_up_once_for_all_lines_and_processes(guest, scratch, location, letter):
    once = schedules.write(scratch / "once", [REPEATER], f"run T1 until {location}")
    often = schedules.write(scratch / "often", [REPEATER], *[f"run T1 until {location}"] * 10,
                            "run T1 until block", *[f"run T2 until {location}"] * 10,
                            *[f"run T3 until {location}"] * 10)
    calls = spied(guest, f"replay {once}")
    assert set(calls) == {letter}
    assert spied(guest, f"replay {often}") == calls


def test_location_is_looked_up_once_for_all_runs_of_a_search(guest, scratch):
    calls = spied(guest, f"explore --from tick --runs 4 --json -o {scratch}/out {REPEATER}")
    assert json.loads((scratch / "out").read_text())["runs"] == 4
    assert calls == spied(guest, f"--after 1G --from tick {REPEATER} again") != ""


def test_functions_are_read_once_for_all_names(guest, scratch):
    lines = [f"run T1 until {name}" for name in ("main", "tick_ten_times", "tick")]
    one, three = (spied(guest, f"replay {schedules.write(scratch / 's', [REPEATER], *some)}")
                  for some in (lines[:1], lines))
    assert one and one == three


@pytest.mark.parametrize("command, signal, status", [
    (f"--after 0 --from tick {REPEATER}", "TERM", 143),
    ("replay s", "INT", 130),
], ids=["after", "replay"])
def test_signal_ends_a_look_up_that_would_never_end(guest, scratch, command, signal, status):
    schedules.write(scratch / "s", [REPEATER], f"run T1 until {TICK_LINE}")
    result = guest.run(f"""cd {scratch}; export SPY_LOG=$(mktemp)
        env --default-signal SPY_STALLS=1 LD_PRELOAD={program("cli/libdw_spy")} ibudget {command} &
        until [ -s $SPY_LOG ]; do sleep 0.05; done; rm $SPY_LOG
        child=$(cat /proc/$!/task/$!/children); kill -{signal} $!; wait $!; status=$?
        [ "$child" ] && ! kill -0 $child 2>/dev/null && exit $status""")
    assert result.status == status and f"SIG{signal} while reading" in result.stderr, result
