// The ways in which a process can go without running its exit handlers. Each notes that it is leaving
// (leaving.cpp) and then jumps to the real function, which keeps even variable arguments as they are.
	.section .data.rel, "aw"
	.balign	8
	.globl	ways_to_leave
	.hidden	ways_to_leave
ways_to_leave:

	.macro	way_to_leave name, replaces
	.section .rodata
.Lname_\name:
	.asciz	"\name"

	.section .data.rel, "aw"
.Lway_\name:
	.quad	.Lname_\name, \replaces, 0

	.text
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	endbr64
	.irp	register, rdi, rsi, rdx, rcx, r8, r9, rax
	push	%\register
	.cfi_adjust_cfa_offset 8
	.endr
	lea	.Lway_\name(%rip), %rsi
	call	before_leaving@PLT
	mov	%rax, %r11
	.irp	register, rax, r9, r8, rcx, rdx, rsi, rdi
	pop	%\register
	.cfi_adjust_cfa_offset -8
	.endr
	jmp	*%r11
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.irp	name, _exit, _Exit, quick_exit
	way_to_leave \name, 0
	.endr
	.irp	name, execve, execv, execvp, execvpe, execl, execlp, execle, fexecve
	way_to_leave \name, 1
	.endr

	.section .data.rel, "aw"
	.quad	0, 0, 0

	.section .note.GNU-stack, "", @progbits
