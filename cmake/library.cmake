# libdscope: src/lib, and what it needs of the components that are listed here, each with those
# that it uses. Their one compilation serves dscope too: hidden symbols cannot be interposed, so
# calls stay direct and are inlined as before.
set(library_components base)

file(GLOB sources CONFIGURE_DEPENDS src/lib/*.c)
add_library(libdscope SHARED ${sources})
set_target_properties(libdscope ${library_components} PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

set(exports ${CMAKE_SOURCE_DIR}/src/lib/libdscope.map)
set_target_properties(libdscope PROPERTIES OUTPUT_NAME dscope SOVERSION 1 LINK_DEPENDS ${exports})
target_include_directories(libdscope PUBLIC include)
target_compile_options(libdscope PRIVATE -fcf-protection -Wno-missing-field-initializers)
target_link_libraries(libdscope PRIVATE ${library_components} ${CMAKE_DL_LIBS})
# Bound at once, so that a firing in a signal handler never enters the loader.
target_link_options(libdscope PRIVATE
  LINKER:--version-script=${exports},--gc-sections,-z,now,-z,relro,-z,noexecstack)
