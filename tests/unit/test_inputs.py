# SPDX-License-Identifier: GPL-2.0
"""FILE.inputs: one that is missing, cut, damaged or foreign is named before anything runs."""

import re
import stat
import subprocess

import pytest

from guest import BUILD


def inputs(*arguments):
    done = subprocess.run([BUILD / "unit/inputs", *arguments], capture_output=True, text=True,
                          env={"HOME": "/here"}, timeout=60)
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def save(path, variable="TOKEN=secret"):
    assert inputs(path, variable).returncode == 0
    return path.with_name(path.name + ".inputs")


def refusal(path):
    done = subprocess.run([BUILD / "bin/ibudget", "replay", path], capture_output=True, text=True,
                          timeout=60)
    assert (done.returncode, done.stdout) == (125, "")
    assert re.fullmatch(r"ibudget: .+; .+\n", done.stderr) and f"'{path}.inputs'" in done.stderr
    return done.stderr


def test_a_value_is_only_in_the_inputs_and_comes_back(tmp_path):
    file = save(tmp_path / "s")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "environment TOKEN\n" in (tmp_path / "s").read_text()
    assert "secret" not in (tmp_path / "s").read_text()
    assert inputs(tmp_path / "s").stdout == "TOKEN=secret\n"


def test_missing_inputs_are_named_with_their_line(tmp_path):
    save(tmp_path / "s").unlink()
    error = refusal(tmp_path / "s")
    assert error.startswith(f"ibudget: {tmp_path}/s:4: ") and "No such file" in error


def test_optional_inputs_may_be_missing(tmp_path):
    file = save(tmp_path / "s", "HOME=/there")
    assert inputs(tmp_path / "s").stdout == "HOME=/there\n"
    file.unlink()
    done = inputs(tmp_path / "s")
    assert done.returncode == 0 and done.stdout.endswith("HOME=/here\n")


def test_inputs_that_are_cut_anywhere_say_so(tmp_path):
    file = save(tmp_path / "s")
    whole = file.read_bytes()
    for length in range(len(whole)):
        file.write_bytes(whole[:length])
        assert "is cut short" in refusal(tmp_path / "s"), length


def test_no_damaged_byte_gives_a_wrong_value(tmp_path):
    file = save(tmp_path / "s")
    whole = file.read_bytes()
    for index, byte in enumerate(whole):
        file.write_bytes(whole[:index] + bytes([byte ^ 1]) + whole[index + 1:])
        done = inputs(tmp_path / "s")
        assert done.returncode == 1 and f"'{file}'" in done.stdout, (index, done.stdout)


def test_the_inputs_of_another_recording_are_refused(tmp_path):
    save(tmp_path / "other", "TOKEN=public").replace(save(tmp_path / "s"))
    assert "another recording" in refusal(tmp_path / "s")


@pytest.mark.parametrize("text", [b"ibudget-schedule 2\n", b"ibudget-inputs 2\n", b"\x7fELF" * 9])
def test_another_kind_of_file_is_refused(tmp_path, text):
    save(tmp_path / "s").write_bytes(text)
    assert "is not a file of inputs" in refusal(tmp_path / "s")


def test_a_directory_is_refused(tmp_path):
    file = save(tmp_path / "s")
    file.unlink()
    file.mkdir()
    assert "Is a directory" in refusal(tmp_path / "s")
