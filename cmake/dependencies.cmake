# Each dependency as an imported target deps::NAME, found under CMAKE_PREFIX_PATH or on the system.

set(TIMBRE_LIBTORCH "" CACHE PATH "A LibTorch of your own: the folder that holds its lib/ and include/")

function(import_dependency name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LIBRARIES;FIND")
  add_library(deps::${name} INTERFACE IMPORTED)
  find_path(${name}_include ${header} PATH_SUFFIXES include eigen3 ${arg_FIND} NO_CACHE REQUIRED)
  target_include_directories(deps::${name} INTERFACE ${${name}_include})
  foreach(library IN LISTS arg_LIBRARIES)
    find_library(${library}_library ${library} PATH_SUFFIXES lib ${arg_FIND} NO_CACHE REQUIRED)
    target_link_libraries(deps::${name} INTERFACE ${${library}_library})
    set(${library}_library ${${library}_library} PARENT_SCOPE)
  endforeach()
  set(${name}_include ${${name}_include} PARENT_SCOPE)
endfunction()

find_package(Threads REQUIRED)
import_dependency(boost boost/json/src.hpp)
import_dependency(eigen Eigen/Core)
import_dependency(sndfile sndfile.h LIBRARIES sndfile)
import_dependency(soxr soxr.h LIBRARIES soxr)
import_dependency(utf8proc utf8proc.h LIBRARIES utf8proc)

# LibTorch's own CMake package wants a whole CUDA toolkit that matches it, which linking does not need.
if(TIMBRE_LIBTORCH)
  set(only_there PATHS ${TIMBRE_LIBTORCH} NO_DEFAULT_PATH)
endif()
import_dependency(torch ATen/ATen.h LIBRARIES torch_cpu c10 FIND ${only_there})
target_include_directories(deps::torch INTERFACE ${torch_include}/torch/csrc/api/include)
cmake_path(REPLACE_FILENAME torch_cpu_library libtorch_cuda.so OUTPUT_VARIABLE torch_cuda_library)
if(EXISTS ${torch_cuda_library})
  # Nothing calls it by name: it registers its kernels when it is loaded.
  target_link_libraries(deps::torch INTERFACE -Wl,--push-state,--no-as-needed ${torch_cuda_library} -Wl,--pop-state)
endif()
# A wheel finds its own libraries when it is loaded, in places that the linker does not search.
add_link_options(LINKER:--allow-shlib-undefined)
