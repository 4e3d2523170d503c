/* A board's script defines FLASH and RAM, and includes this. */
PROVIDE(stack_bytes = 2560);

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } > FLASH

  /* Lowest, so that an overflow leaves RAM and faults, where it would have changed data. */
  .stack (NOLOAD) : { . += stack_bytes; stack_top = .; } > RAM

  .data : ALIGN(4) {
    data_start = .;
    *(.data .data.* .sdata .sdata.*)
    data_end = .;
  } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);

  .bss (NOLOAD) : {
    bss_start = .;
    *(.sbss .sbss.* .bss .bss.* COMMON)
    bss_end = .;
  } > RAM

  /* Nothing runs constructors, so there must be none. */
  .init_array : { KEEP(*(.init_array .init_array.*)) } > FLASH
  ASSERT(SIZEOF(.init_array) == 0, "a static object has a constructor")

  /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}
