# Parsing the standard library anew for each file would take a third of the build.

# A target that others name in target_precompile_headers(... REUSE_FROM name). Any further arguments are more headers.
function(add_precompiled_headers name)
  set(standard algorithm array chrono cmath filesystem format functional future map memory mutex numeric optional set span
               string unordered_map variant vector boost/describe.hpp boost/scope/unique_fd.hpp)
  list(TRANSFORM standard REPLACE "(.+)" "<\\1>")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cc CONTENT "")
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(${name} PRIVATE deps::boost)
  target_precompile_headers(${name} PRIVATE ${standard} ${ARGN})
endfunction()

add_precompiled_headers(standard-headers)
# After `#pragma GCC pop_options`, as in Eigen and Highway, GCC goes on with the precompiled header's optimisation.
add_precompiled_headers(vectorised-headers)
target_compile_options(vectorised-headers PRIVATE -O3)
