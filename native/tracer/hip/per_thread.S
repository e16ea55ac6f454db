// The stubs of bypasses.cpp. They jump, so that any arguments pass through.
	.text
	.globl	per_thread_stubs
	.hidden	per_thread_stubs
	.balign	32
per_thread_stubs:
	.set	index, 0
	.rept	64
	endbr64
	mov	entered_per_thread@gottpoff(%rip), %r11
	movb	$1, %fs:(%r11)
	jmp	*per_thread_targets + 8 * index(%rip)
	.balign	32
	.set	index, index + 1
	.endr

	.section .note.GNU-stack, "", @progbits
