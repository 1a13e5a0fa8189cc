# Run as a script: turns the linked runtime ELF into its bytes and a header of its symbols.
execute_process(COMMAND ${OBJCOPY} -O binary -j .text ${ELF} ${OUT}/runtime.bin
  COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${NM} --defined-only ${ELF} OUTPUT_VARIABLE symbols
  COMMAND_ERROR_IS_FATAL ANY)

string(REGEX MATCHALL "[0-9a-f]+ . rt_[A-Za-z0-9_.]+" symbols "${symbols}")
# Compilers name a function's parts and static variables after it, with a dot.
list(FILTER symbols EXCLUDE REGEX "\\.")
list(TRANSFORM symbols REPLACE "^0*([0-9a-f]+) . (.*)" "#define RUNTIME_SYMBOL_\\2 0x\\1u\n")
file(WRITE ${OUT}/runtime_symbols.h "#pragma once\n" ${symbols})

file(WRITE ${OUT}/runtime_text.S "\t.section .rodata
\t.globl runtime_text, runtime_text_end
runtime_text:
\t.incbin \"${OUT}/runtime.bin\"
runtime_text_end:
\t.section .note.GNU-stack,\"\",@progbits
")
