# SPDX-License-Identifier: GPL-2.0
"""The tool's arm64 code under qemu-aarch64, against binutils and QEMU's log of instructions."""

import functools
import json
import random
import re
import subprocess
import sys

import pytest

from guest import ROOT

sys.path.insert(0, str(ROOT / "tests/vm"))
from runner import foreign, machines  # noqa: E402

MACHINE = machines.MACHINES["arm64"]
EVERYTHING = "armv9.3-a+crypto+sha3+sm4+memtag+sve2-aes+sve2-bitperm+f64mm+ls64+rng+sme"
VECTOR_LENGTH = 32
ANY_CPU = f"max,sve-default-vector-length={VECTOR_LENGTH}"
OLDEST_CPU = "cortex-a53"
BASE = 0x400000


@functools.cache
def sysroot():
    return foreign.root(MACHINE.debian_arch)


def output(*argv, stdin=""):
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


def cross(tool, *arguments, stdin=""):
    return output(f"{MACHINE.triplet}-{tool}", *arguments, stdin=stdin)


def a64(*arguments, stdin="", cpu=ANY_CPU, options=()):
    return output("qemu-aarch64", "-L", sysroot(), "-cpu", cpu, *options,
                  MACHINE.build / "unit/a64", *arguments, stdin=stdin)


def names_in(header, prefix):
    text = (ROOT / "user/arch" / header).read_text()
    names = re.findall(rf"^\t{prefix}(\w+),", text, re.M)
    return [name.lower().replace("_", "-") for name in names]


def objdump(path, *options):
    """The pc, the word and the text of each instruction."""
    listing = cross("objdump", "-d", "-z", *options, path)
    return [(int(pc, 16), word, " ".join(re.sub("<.*|//.*", "", text).split()))
            for pc, word, text in re.findall(r"^ *(\w+):\t(\w{8}) \t(.*)", listing, re.M)]


def decode(listing):
    lines = "".join(f"{pc:x} {word}\n" for pc, word, _ in listing)
    answers = [json.loads(line) for line in a64("decode", stdin=lines).splitlines()]
    assert len(answers) == len(listing) > 0
    categories, flows = names_in("decode.h", "CATEGORY_"), names_in("access.h", "FLOW_")
    return [{**answer, "category": categories[answer["category"]], "flow": flows[answer["flow"]]}
            for answer in answers]


@pytest.fixture
def assemble(tmp_path):
    def listing_of(lines):
        cross("as", "--no-warn", f"-march={EVERYTHING}", "-o", tmp_path / "code.o",
              stdin="\n".join(lines) + "\n")
        cross("ld", f"-Ttext={BASE:#x}", f"-e{BASE:#x}", "-o", tmp_path / "code",
              tmp_path / "code.o")
        listing = objdump(tmp_path / "code")
        assert len(listing) == len(lines)
        return listing

    return listing_of


@pytest.fixture
def understand(assemble):
    return lambda lines: dict(zip(lines, decode(assemble(lines))))


def essence(text):
    """The mnemonic, the general registers and any target. The two write the rest differently."""
    mnemonic, _, operands = text.partition(" ")
    mnemonic = {"b.cs": "b.hs", "b.cc": "b.lo", "sxtl": "sshll", "uxtl": "ushll"}.get(
        mnemonic, mnemonic)
    target = None
    if re.fullmatch(r"bl?|bc?\...|[ct]bn?z|adrp?|ldr|ldrsw", mnemonic) and "[" not in operands:
        operands, _, target = operands.rpartition(" ")
        target = int(target, 16)
    return mnemonic, re.findall(r"\b(?:[xw]\d+|sp)\b", operands), target


def disagreements(listing):
    return [(theirs, ours["text"]) for (_, _, theirs), ours in zip(listing, decode(listing))
            if essence(theirs) != essence(ours["text"]) or ours["length"] != 4
            or ours["mnemonic"] != ours["text"].split()[0]]


CATEGORIES = {
    "integer-add": "add x0, x1, #4; subs w0, w1, w2; neg x0, x1; adrp x0, .; adr x0, .+8;"
                   "cinc x0, x1, eq; sub sp, sp, #32; incb x0; addvl x0, x1, #1",
    "integer-multiply": "mul x0, x1, x2; madd x0, x1, x2, x3; umulh x0, x1, x2; smull x0, w1, w2",
    "integer-divide": "sdiv x0, x1, x2; udiv w0, w1, w2",
    "float-add": "fadd d0, d1, d2; fsub s0, s1, s2; fadd h0, h1, h2",
    "float-multiply": "fmul d0, d1, d2; fmadd d0, d1, d2, d3; fnmul s0, s1, s2",
    "float-divide": "fdiv d0, d1, d2",
    "float-other": "fsqrt d0, d1; fcmp d0, #0.0; fcvtzs x0, d0; scvtf d0, x0; fjcvtzs w0, d0",
    "vector": "add v0.4s, v1.4s, v2.4s; fadd v0.2d, v1.2d, v2.2d; ldr q0, [x0]; stp q0, q1, [x0];"
              "ld1 {v0.16b}, [x0]; add d0, d1, d2; aese v0.16b, v1.16b; sdot v0.4s, v1.16b, v2.16b;"
              "sha512h q0, q1, v2.2d; sm4e v0.4s, v1.4s; bfdot v0.4s, v1.8h, v2.8h; cntb x0;"
              "whilelo p0.b, x0, x1; ptrue p0.s; ld1b {z0.b}, p0/z, [x0]; aese z0.b, z0.b, z1.b;"
              "fmla z0.d, p0/m, z1.d, z2.d; bdep z0.b, z1.b, z2.b; fmmla z0.d, z1.d, z2.d;"
              "fmopa za0.s, p0/m, p1/m, z0.s, z1.s",
    "load": "ldr x0, [x1]; ldrb w0, [x1], #1; ldp x0, x1, [sp, #16]; ldr d0, [x0]; ldar x0, [x1];"
            "ldr x0, .+8; ldapr x0, [x1]; ldraa x0, [x1]; ldg x0, [x1]; ld64b x0, [x8]",
    "store": "str x0, [sp]; stp x0, x1, [x2, #16]!; str s0, [x0]; stlr w0, [x1]; dc zva, x0;"
             "stg x0, [x1]",
    "move": "mov x0, x1; mov w0, #1; movk x0, #1, lsl #16; csel x0, x1, x2, eq; sxtw x0, w1;"
            "fmov d0, x0",
    "string": "cpyfp [x0]!, [x1]!, x2!; setp [x0]!, x1!, x2",
    "logic": "and x0, x1, #0xf0; eor w0, w1, w2; lsl x0, x1, #3; clz x0, x1;"
             "ubfx x0, x1, #4, #4; cset w0, eq; rev x0, x1; crc32b w0, w1, w2; mvn x0, x1",
    "compare": "cmp x0, #1; cmn w0, w1; tst x0, #1; ccmp x0, x1, #0, eq",
    "branch": "b .-8; bl .+0xb0; b.ne .; cbz x0, .+8; tbnz w0, #3, .-4; br x0; blr x1; ret; retaa;"
              "braa x0, x1; blraaz x0",
    "stack": "stp x29, x30, [sp, #-32]!; ldp x29, x30, [sp], #32; str x30, [sp, #-16]!;"
             "stp d8, d9, [sp, #-16]!",
    "atomic": "casal w0, w1, [x2]; casp x0, x1, x2, x3, [x4]; swpl x0, x1, [x2]; stadd w0, [x1];"
              "ldaddalb w0, w1, [x2]; ldaxr x0, [x1]; stlxp w0, x1, x2, [x3]; dmb ish; isb; clrex",
    "system": "svc #0; brk #1; udf #0; mrs x0, tpidr_el0; msr fpcr, x0; dc civac, x0; mrs x0, rndr",
    "nop": "nop; yield; bti c",
    "other": "prfm pldl1keep, [x0]; paciasp; autiasp; pacga x0, x1, x2; xpaclri; irg x0, x1",
}
SAMPLES = {line.strip(): category for category, lines in CATEGORIES.items()
           for line in lines.split(";")}


def test_each_extension_decodes_as_objdump_has_it(assemble):
    assert disagreements(assemble(list(SAMPLES))) == []


def test_glibc_decodes_as_objdump_has_it():
    """One instruction in fifty, and some of every mnemonic."""
    listing = objdump(sysroot() / "usr/lib" / MACHINE.triplet / "libc.so.6")
    of_each = {(text.split()[0], pc % 32): (pc, word, text) for pc, word, text in listing}
    assert len(listing) > 200_000
    assert disagreements(listing[::50] + list(of_each.values())) == []


def test_what_is_no_instruction_is_undecoded():
    answer, = decode([(BASE, "ffffffff", "")])
    assert (answer["mnemonic"], answer["category"], answer["length"]) == ("undecoded",) * 2 + (4,)


def test_any_word_is_taken():
    rng = random.Random(0)
    for answer in decode([(BASE, f"{rng.getrandbits(32):x}", "") for _ in range(20000)]):
        assert (answer["category"] == "undecoded") == (answer["text"] == ""), answer
        assert all(size for _, _, size in answer["accesses"]), answer


def test_categories(understand):
    assert {line: answer["category"] for line, answer in understand(SAMPLES).items()} == SAMPLES


def x(number):
    """As a64.c fills it."""
    return (number + 1) << 32 | w(number)


def w(number):
    return 0xfff00000 + 0x1000 * number


ACCESSES = {
    "ldr x0, .+64": [("r", BASE + 64, 8)],
    "ldr x0, [x1]": [("r", x(1), 8)],
    "str w0, [sp, #12]": [("w", x(31) + 12, 4)],
    "sturh wzr, [x30, #-2]": [("w", x(30) - 2, 2)],
    "ldrsb x0, [x1, #1]!": [("r", x(1) + 1, 1)],
    "ldrsw x0, [x1], #4": [("r", x(1), 4)],
    "ldr x0, [x1, x2]": [("r", x(1) + x(2), 8)],
    "ldr x0, [x1, xzr]": [("r", x(1), 8)],
    "str q0, [x1, x2, lsl #4]": [("w", x(1) + 16 * x(2), 16)],
    "ldr w0, [x1, w2, uxtw #2]": [("r", x(1) + 4 * w(2), 4)],
    "ldr d0, [x1, w2, sxtw #3]": [("r", x(1) + 8 * (w(2) - 2**32), 8)],
    "strb w0, [x1, w2, sxtw]": [("w", x(1) + w(2) - 2**32, 1)],
    "ldp w0, w1, [x2, #-8]": [("r", x(2) - 8, 8)],
    "ldpsw x0, x1, [x2]": [("r", x(2), 8)],
    "stp q0, q1, [x2], #32": [("w", x(2), 32)],
    "ldrab x0, [x1, #8]": [("r", x(1) + 8, 8)],
    "ldarb w0, [x1]": [("r", x(1), 1)],
    "stlr x0, [x1]": [("w", x(1), 8)],
    "casalh w0, w1, [x2]": [("w", x(2), 2)],
    "caspal x0, x1, x2, x3, [x4]": [("w", x(4), 16)],
    "ldadd w0, w1, [x2]": [("w", x(2), 4)],
    "ldaxr x0, [x1]": [("w", x(1), 8)],
    "ldxp x0, x1, [x2]": [("w", x(2), 16)],
    "ld1 {v0.16b, v1.16b}, [x0], x1": [("r", x(0), 32)],
    "st3 {v0.2s-v2.2s}, [x0]": [("w", x(0), 24)],
    "st1 {v0.s}[1], [x3]": [("w", x(3), 4)],
    "ld2r {v0.8h, v1.8h}, [x0]": [("r", x(0), 4)],
    "ld1b {z0.b}, p0/z, [x1, #2, mul vl]": [("r", x(1) + 2 * VECTOR_LENGTH, VECTOR_LENGTH)],
    "st1h {z0.d}, p0, [x1, x2, lsl #1]": [("w", x(1) + 2 * x(2), VECTOR_LENGTH // 4)],
    "ld1rw {z0.s}, p0/z, [x1, #8]": [("r", x(1) + 8, 4)],
    "str p0, [x1, #-1, mul vl]": [("w", x(1) - VECTOR_LENGTH // 8, VECTOR_LENGTH // 8)],
    "cpyfp [x0]!, [x1]!, x2!": [("w", x(0), 1), ("r", x(1), 1)],
    "dc zva, x3": [("w", x(3), 255)],
    **dict.fromkeys(["stp x29, x30, [sp, #-16]!", "ldr x30, [sp], #16", "stxr w0, x1, [x2]",
                     "prfm pldl1keep, [x0]", "add x0, x1, x2", "stg x0, [x1]", "dmb ish",
                     "mov v0.s[1], w0", "ld1d {z0.d}, p0/z, [x0, z1.d]"], []),
}


def test_accesses(understand):
    assert {line: [tuple(access) for access in answer["accesses"]]
            for line, answer in understand(ACCESSES).items()} == ACCESSES


def test_flow(understand):
    flows = {"cbz x0, .+16": "fork", "adrp x1, .+0x3000": "on", "b .": "jump", "br x17": "jump",
             "bl .": "call", "blr x0": "call", "ret": "return", "svc #0": "syscall",
             "ldrb w16, [x16, #95]": "helper", "ldr x17, [x0]": "on"}
    answers = understand(flows)
    assert {line: answer["flow"] for line, answer in answers.items()} == flows
    assert answers["cbz x0, .+16"]["target"] == BASE + 16
    assert answers["adrp x1, .+0x3000"]["static_base"] == BASE + 0x3000


def test_glibcs_stubs_are_known_up_to_their_jump():
    listing = objdump(sysroot() / "usr/lib" / MACHINE.triplet / "libc.so.6", "-j", ".plt")
    assert {(answer["mnemonic"], answer["flow"]) for answer in decode(listing)} == {
        ("stp", "plt-stub"), ("adrp", "plt-stub"), ("ldr", "plt-stub"), ("add", "plt-stub"),
        ("br", "jump"), ("nop", "on")}


def test_which_atomics_take_a_lock(understand):
    locks = {"casa w0, w1, [x2]": 1, "swpa w0, w1, [x2]": 1, "stxr w0, w1, [x2]": 1,
             "swpl w0, w1, [x2]": 0, "ldaddl w0, w1, [x2]": 0, "stlxr w0, w1, [x2]": 0}
    answers = understand(locks)
    assert all(answer["atomic"] for answer in answers.values())
    assert {line: answer["locks"] for line, answer in answers.items()} == locks


ATOMICS = """
    _Atomic char small; _Atomic long large; __int128 pair;
    int main(void)
    {
        long expected = 0;
        small |= 1;
        __sync_val_compare_and_swap(&pair, 0, 1);
        __asm__("b 1f; .word 0x885f7c20; 1:"); /* data that reads as ldxr */
        return __atomic_compare_exchange_n(&large, &expected, 1, 0, __ATOMIC_SEQ_CST, 0);
    }
"""


@pytest.mark.parametrize("flags, warns", [
    ("-moutline-atomics", False), ("-moutline-atomics -static", False), ("-march=armv8.1-a", False),
    ("-mno-outline-atomics", True), ("-mno-outline-atomics -static", True)])
def test_exclusives_are_found_in_a_stripped_program(tmp_path, flags, warns):
    path = tmp_path / "program"
    cross("gcc", "-O1", "-s", *flags.split(), "-o", path, "-xc", "-", stdin=ATOMICS)
    assert ("exclusive" in a64("hazard", path)) == warns
    with path.open("r+b") as file:
        for offset, size in (0x28, 8), (0x3c, 4):  # the section table's place, size and names
            file.seek(offset)
            file.write(bytes(size))
    assert ("-moutline-atomics" in a64("hazard", path)) == warns


def test_any_program_has_exclusives_on_a_cpu_with_no_lse():
    program = sysroot() / "usr/bin/true"
    assert a64("hazard", program) == ""
    assert "exclusive" in a64("hazard", program, cpu=OLDEST_CPU)


def test_mapping_symbols_name_nothing():
    assert a64("labels").split() == ["first_label+0", "first_label+4", "first_label+8",
                                     "first_label+12", "second_label+0", "sized+0", "+0", "+0"]


@pytest.mark.parametrize("cpu", ["max", OLDEST_CPU])
def test_workloads_are_as_long_as_they_claim(tmp_path, cpu):
    laps, log = 3, tmp_path / "log"
    claims = a64("workloads", str(laps), cpu=cpu,
                 options=["-singlestep", "-d", "exec,nochain,strace", "-D", log,
                          "-dfilter", f"{BASE:#x}+0x1000000"])
    frames = re.split(r"ioctl\(-1,", log.read_text())[1::2]
    logged = {claim.split(" ", 1)[1]: frame.count("Trace ") - int(claim.split()[0])
              for claim, frame in zip(claims.splitlines(), frames, strict=True)}
    # The log has the udf, the brk and the mrs too, which do not count.
    assert logged == {**dict.fromkeys(logged, 0), "exceptions": 2 * laps,
                      "emulated instructions": laps}
