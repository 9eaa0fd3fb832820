# SPDX-License-Identifier: GPL-2.0
"""A stack leads to the user's own lines. Each program aborts, and says by a comment where it is."""

import json
import os
import re
import subprocess

import pytest

from guest import BUILD

CPLUSPLUS = """#include <algorithm>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>
volatile int sink;
namespace shop {
struct Till {
    static inline __attribute__((always_inline)) void ring(int item) {
        if (item != sink) abort();  // shop::Till::ring
    }
    void operator()(int item) const {
        ring(item);  // shop::Till::operator()
    }
};
void serve() {
    std::vector<int> items{1, 2};
    std::for_each(items.begin(), items.end(), Till());  // shop::serve
    sink = 1;
}
}
int main() { std::thread(std::function<void()>(shop::serve)).join(); }
"""

RUST = """struct Till;
impl Till {
    fn ring(item: &i32) {
        if *item > 0 { std::process::abort() }  // Till::ring
    }
}
fn serve() {
    vec![1, 2].iter().for_each(Till::ring);  // shop::serve
}
fn main() { std::thread::spawn(serve).join().unwrap(); }
"""

# The interpreter's own account is the oracle. The gap needs the long form of its line table.
PYTHON = """import json, os, sys, threading, traceback
def report():
    with open(sys.argv[1], "w") as file:
        json.dump([(frame.f_code.co_qualname, frame.f_code.co_filename, line)
                   for frame, line in traceback.walk_stack(sys._getframe(1))], file)
class Caf\u00e9:
    def \u6f22(self):
        for lap in range(3):
""" + "\n" * 300 + """            if lap == 2:
                yield sorted([1],
                             key=lambda _: report() or os.abort())
def serve():
    return list(
        Caf\u00e9().\u6f22())
threading.Thread(target=threading.Event().wait, daemon=True).start()
threading.Thread(target=serve).start()
threading.Thread(target=threading.Event().wait, daemon=True).start()
"""


def stack_of(*command):
    return json.loads(subprocess.check_output([BUILD / "unit/stacks", *command], timeout=60))


@pytest.mark.parametrize("compiler, name, source", [
    ("g++ -O0", "shop.cc", CPLUSPLUS),
    ("g++ -O2", "shop.cc", CPLUSPLUS),
    ("clang++ -O2", "shop.cc", CPLUSPLUS),
    ("rustc", "shop.rs", RUST),
], ids=["g++ -O0", "g++ -O2", "clang++ -O2", "rustc"])
def test_the_users_frames_are_told_from_the_librarys(tmp_path, compiler, name, source):
    (tmp_path / name).write_text(source)
    subprocess.check_call([*compiler.split(), "-g", "-o", "shop", name], cwd=tmp_path)
    stack = stack_of(tmp_path / "shop")
    marked = [(number, found[1]) for number, line in enumerate(source.splitlines(), 1)
              if (found := re.search(r"// (\S+)", line))]
    users = [frame for frame in stack if frame["user"]]
    assert [(os.path.basename(frame["file"]), frame["line"]) for frame in users] == [
        (name, number) for number, _ in marked]
    assert all(frame["function"].endswith(function) for frame, (_, function) in zip(users, marked))
    assert users[0]["inlined"] == (source is CPLUSPLUS)
    between = stack[stack.index(users[0]):stack.index(users[-1])]
    assert any("for_each" in frame["function"] and frame["file"] for frame in between)
    assert not any(re.match(r"_Z|_R", frame["function"] or "") for frame in stack)


@pytest.mark.parametrize("python", os.environ.get("IBUDGET_PYTHONS", "/usr/bin/python3").split())
def test_a_script_has_the_frames_that_its_interpreter_says(tmp_path, python):
    script = tmp_path / "caf\u00e9.py"
    script.write_text(PYTHON)
    stack = stack_of(python, "-S", script, tmp_path / "expected")
    expected = json.loads((tmp_path / "expected").read_text())
    assert len(expected) >= 5
    assert [[frame["function"], frame["file"], frame["line"]]
            for frame in stack if frame["script"]] == expected
    assert [frame["file"] for frame in stack if frame["user"]] == [str(script)] * 3
