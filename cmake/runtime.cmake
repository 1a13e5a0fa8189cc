# The freestanding guest. It gets its own flags: never the sanitizers or a distribution's
# hardening, which need libc, and no vector register, which a firing would have to save.
set(generated ${CMAKE_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS src/runtime/*.c src/runtime/*.S)

add_library(runtime_objects OBJECT ${runtime_sources})
target_compile_options(runtime_objects PRIVATE
  -O2 -fPIE -ffreestanding -fvisibility=hidden -mgeneral-regs-only -fno-stack-protector
  -fno-stack-clash-protection -fcf-protection=none -fno-asynchronous-unwind-tables
  -fno-strict-aliasing -fno-lto -fno-sanitize=all -U_FORTIFY_SOURCE)

add_custom_command(
  OUTPUT ${generated}/runtime_text.S ${generated}/runtime_symbols.h
  COMMAND ${CMAKE_LINKER} -static -e 0 -z noexecstack -T ${CMAKE_SOURCE_DIR}/src/runtime/runtime.ld
    -o ${generated}/runtime.elf $<TARGET_OBJECTS:runtime_objects>
  COMMAND ${CMAKE_COMMAND} -DOBJCOPY=${CMAKE_OBJCOPY} -DNM=${CMAKE_NM}
    -DELF=${generated}/runtime.elf -DOUT=${generated}
    -P ${CMAKE_SOURCE_DIR}/cmake/embed_runtime.cmake
  DEPENDS runtime_objects $<TARGET_OBJECTS:runtime_objects> src/runtime/runtime.ld
    cmake/embed_runtime.cmake
  COMMAND_EXPAND_LISTS)

add_library(runtime STATIC ${generated}/runtime_text.S)
target_include_directories(runtime PUBLIC ${generated})
