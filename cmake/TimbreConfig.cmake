# find_package(Timbre) gives the target Timbre::timbre.
if(TARGET Timbre::timbre)
  return()
endif()
get_filename_component(timbre_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(Timbre::timbre SHARED IMPORTED)
# A program loads the C++ runtime before the library does, and the system's may be older than the library needs.
set_target_properties(Timbre::timbre PROPERTIES
  IMPORTED_LOCATION "${timbre_prefix}/lib/libtimbre.so"
  INTERFACE_INCLUDE_DIRECTORIES "${timbre_prefix}/include"
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_LINK_OPTIONS "LINKER:--allow-shlib-undefined;LINKER:-rpath,${timbre_prefix}/lib/timbre")
unset(timbre_prefix)
