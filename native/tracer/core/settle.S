// Calls settle() of forks.cpp, and changes no register but the flags.
	.text
	.globl	settle_keeping_registers
	.hidden	settle_keeping_registers
	.type	settle_keeping_registers, @function
settle_keeping_registers:
	.irp	register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp
	push	%\register
	.endr
	mov	%rsp, %rbp
	sub	$512, %rsp
	and	$-16, %rsp
	fxsave64	(%rsp)
	call	settle
	fxrstor64	(%rsp)
	mov	%rbp, %rsp
	.irp	register, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop	%\register
	.endr
	ret
	.size	settle_keeping_registers, . - settle_keeping_registers

	.section .note.GNU-stack, "", @progbits
