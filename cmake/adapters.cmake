# Each src/adapter/NAME/guest is linked to a small shared object without a C library, and embedded
# as NAME_guest. It has two segments, and no relocations but those that target/adapted.c applies.
set(guest_flags -O2 -g0 -fPIC -fno-plt -ffreestanding -fvisibility=hidden -fno-stack-protector
  -fno-strict-aliasing -fno-lto -fno-sanitize=all -U_FORTIFY_SOURCE -fcf-protection=none)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/adapter/guest/*.c src/adapter/guest/*.S)
add_library(guest_base OBJECT ${sources} src/runtime/x86_64/bytes.S)
target_compile_options(guest_base PRIVATE ${guest_flags})

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true src/adapter/*/guest)
foreach(folder ${folders})
  get_filename_component(name ${folder} DIRECTORY)
  get_filename_component(name ${name} NAME)
  set(guest ${name}_guest)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.S)
  add_library(${guest} OBJECT ${sources})
  target_compile_options(${guest} PRIVATE ${guest_flags})
  set(objects $<TARGET_OBJECTS:guest_base> $<TARGET_OBJECTS:${guest}>)
  add_custom_command(
    OUTPUT ${generated}/${guest}.so
    COMMAND ${CMAKE_LINKER} -shared -Bsymbolic -z noexecstack -z noseparate-code -z norelro
      -z max-page-size=4096 -o ${generated}/${guest}.so ${objects}
    DEPENDS guest_base ${guest} ${objects}
    COMMAND_EXPAND_LISTS)
  configure_file(cmake/embedded_guest.S.in ${generated}/${guest}.S)
  set_source_files_properties(${generated}/${guest}.S
    PROPERTIES OBJECT_DEPENDS ${generated}/${guest}.so)
  list(APPEND adapter_sources ${generated}/${guest}.S ${generated}/${guest}.so)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS src/adapter/*/*.c)
list(FILTER sources EXCLUDE REGEX "/src/adapter/guest/")
list(APPEND adapter_sources ${sources})
