/* The runtime is one flat, position-independent blob. Its variables start as zero and come
 * first, so that generated code can be appended to its text. */
SECTIONS
{
	. = 0;
	.bss (NOLOAD) : { *(.bss .bss.* COMMON) }
	. = ALIGN(4096);
	.text : {
		rt_text_start = .;
		*(.text .text.*)
		rt_load_begin = .;
		*(.loads)
		rt_load_end = .;
		*(.rodata .rodata.*)
	}
	.needs_relocation : { *(.data .data.* .got .got.plt) }
	.relocations : { *(.rela.*) } /* apart, because lld mixes no section types */
	/DISCARD/ : { *(.note.* .comment .eh_frame) }
}
ASSERT(SIZEOF(.needs_relocation) + SIZEOF(.relocations) == 0,
	"the runtime may hold no initialised variable or address")
