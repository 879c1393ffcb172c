/* An APLX: a list of four-word commands for the firmware's loader, and then the code that they copy. */
ENTRY(vectors)

SECTIONS
{
    .commands 0x10000 : AT(0) {
        LONG(2) LONG(0) LONG(LOADADDR(.text)) LONG(SIZEOF(.text))   /* copy the code to address 0 */
        LONG(4) LONG(0) LONG(0) LONG(0)                             /* call it */
    }
    .text 0 : AT(SIZEOF(.commands)) {
        KEEP(*(.vectors)) *(.text*) *(.rodata*)
        . = ALIGN(32);
    }
    .data : { *(.data*) *(.bss*) }
    /DISCARD/ : { *(.ARM.exidx*) *(.comment) }
}

ASSERT(SIZEOF(.text) < 0x7F00, "the kernel would overwrite the firmware's loader")
ASSERT(SIZEOF(.data) == 0, "all of the kernel's state belongs in the core's image")
