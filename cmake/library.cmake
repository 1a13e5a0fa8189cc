# libdscope: src/lib, and what it needs of the components that are listed here. Their one
# compilation serves dscope too: hidden symbols cannot be interposed, so calls stay direct.
set(library_components modules modules_x86_64 target image base)

file(GLOB sources CONFIGURE_DEPENDS src/lib/*.c)
add_library(libdscope SHARED ${sources})
set_target_properties(libdscope ${library_components} PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# Only the archives, without the libraries that they use: the link drops each function that
# libdscope never reaches, and the rest must make do with libc.
foreach(component ${library_components})
  target_compile_options(${component} PRIVATE -ffunction-sections)
  target_link_libraries(libdscope PRIVATE $<TARGET_FILE:${component}>)
  add_dependencies(libdscope ${component})
endforeach()

set(exports ${CMAKE_SOURCE_DIR}/src/lib/libdscope.map)
set_target_properties(libdscope PROPERTIES OUTPUT_NAME dscope SOVERSION 1 LINK_DEPENDS ${exports})
target_include_directories(libdscope PUBLIC include)
target_compile_options(libdscope PRIVATE -fcf-protection -Wno-missing-field-initializers)
target_link_libraries(libdscope PRIVATE ${CMAKE_DL_LIBS} pthread)
# Bound at once, so that a firing in a signal handler never enters the loader.
target_link_options(libdscope PRIVATE
  LINKER:--version-script=${exports},--gc-sections,-z,now,-z,relro,-z,noexecstack)
