/* SPDX-License-Identifier: GPL-2.0 */
/*
 * x86 instructions, encoded and measured by the assembler. Each is a struct sample of insn_test.c,
 * and each list ends with a length of 0.
 */
#define NONE -1
#define RIP 16
#define REGISTERS rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15

.macro sample text, base=NONE, index=NONE, scale=0, displacement=0, memory=1
	.byte 2f - 1f, \memory, \base, \index, \scale, 0, 0, 0
	.long \displacement
1:	\text
2:	.balign 32, 0
.endm

.macro list name, texts:vararg
	.fill 32
	.globl ibudget_samples_\name
ibudget_samples_\name:
	.irp text, \texts
	sample "\text"
	.endr
.endm

	.section .rodata
	.balign 32

list syscall, "syscall", "int $0x80", "rex.W syscall", ".byte 0x66, 0x2e; syscall"
list raise, "int3", "int1", "int $4", "int $0x81", ".byte 0xcd, 3"
list pushf, "pushfq", "pushfw", ".byte 0xf3; pushfq"
list popf, "popfq", "popfw", "iretq", "iretl", "iretw"
list cpuid, "cpuid"
list opaque, "sysenter"
list pause, "pause", ".byte 0xf2; pause", ".byte 0x41; pause", ".byte 0xf3, 0x48; nop"

list rep, "rep insb", "rep insl", "rep outsb", "rep outsw", "addr32 rep movsb"
	.irp operation, movs, cmps, stos, lods, scas
	.irp size, b, w, l, q
	sample "rep \operation\size"
	sample "repne \operation\size"
	.endr
	.endr

list emulated, "cli", "sti", "sldt %eax", "str %r9w", "smsw %rax"
	.irp operation, sldt, str, sgdt, sidt, smsw
	.irp operand, (%rax), 8(%rsp), 0x1000(%r13), 8(%rip)
	sample "\operation \operand"
	.endr
	.endr

list branch, "loop .", "loope .", "loopne .", "jrcxz .", "jecxz .", "bnd jz .", "ds jnz ."
	.irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
	sample "j\condition ."
	sample "{disp32} j\condition ."
	.endr

/* Neighbours and look-alikes of the others. */
list plain, "nop", "movsb", "stosq", "rep ret", "jmp .", "sahf", "fwait", "cld", "stc", "lretq"
	.irp text, "endbr64", "rdtsc", "rdtscp", "xgetbv", "monitor", "vmcall", "ud2", "sysretq"
	sample "\text"
	.endr
	.irp text, "lldt %ax", "verr %ax", "lgdt (%rax)", "lmsw %ax", "pop %fs", "vzeroupper"
	sample "\text"
	.endr
	.irp text, "mov %eax, %ds", "mov %eax, %fs", "mov %ss, %eax", "popcnt %eax, %eax"
	sample "\text"
	.endr
	.irp text, "call .", "jmp *%rax", "seto %al", "movq %mm0, (%rax)", "in $1, %al"
	sample "\text"
	.endr
	.irp text, "xchg %eax, %r8d", ".byte 0xf3; xchg %eax, %r8d", ".byte 0xf3, 0xf2; nop"
	sample "\text"
	.endr
	.irp text, ".byte 0xf3; test $1, %al", ".byte 0xf0; syscall", ".byte 0xf0; rep movsb"
	sample "\text"
	.endr

.macro indexed base_text, base, displacement
	.set .Lindex, 0
	.irp index, REGISTERS
	.ifnc \index, rsp
	.irp scale, 0, 1, 2, 3
	sample "mov \displacement(\base_text, %\index, 1 << \scale), %ss", \
		\base, .Lindex, \scale, \displacement
	.endr
	.endif
	.set .Lindex, .Lindex + 1
	.endr
.endm

list mov_ss_odd, "mov %fs:8, %ss", "mov %gs:(%rax), %ss", "mov (%eax), %ss", "mov 8(%eip), %ss"

	.fill 32
	.globl ibudget_samples_mov_ss
ibudget_samples_mov_ss:
	.irp displacement, 0, -128, 127, -0x12345678
	sample "mov \displacement, %ss", NONE, NONE, 0, \displacement
	sample "mov \displacement(%rip), %ss", RIP, NONE, 0, \displacement
	indexed , NONE, \displacement
	.set .Lbase, 0
	.irp base, REGISTERS
	sample "mov \displacement(%\base), %ss", .Lbase, NONE, 0, \displacement
	indexed %\base, .Lbase, \displacement
	.set .Lbase, .Lbase + 1
	.endr
	.endr

	.set .Lbase, 0
	.irp base, REGISTERS
	sample "mov %\base, %ss", .Lbase, memory=0
	.set .Lbase, .Lbase + 1
	.endr

	/* REX counts only in front of the opcode, and only the last one. */
	sample ".byte 0x41, 0x3e; mov (%rax), %ss", 0
	sample ".byte 0x42; mov (%r12), %ss", 12
	/* REX.B does not turn "rip" or "no base" into r13. */
	sample "rex.B mov 8(%rip), %ss", RIP, NONE, 0, 8
	sample "rex.B mov 8, %ss", NONE, NONE, 0, 8
	.fill 32
