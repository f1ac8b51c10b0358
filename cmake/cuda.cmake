# What our own CUDA code needs: nvcc, its runtime, and NCCL. A wheel keeps its NCCL beside its LibTorch.
if(NOT torch_has_cuda)
  message(FATAL_ERROR "CUDA=1 needs a LibTorch with CUDA, and ${torch_cpu_library} has none. See INSTALL")
endif()
find_program(nvcc nvcc HINTS ${TIMBRE_LIBTORCH}/bin ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin
             NO_CMAKE_PATH NO_CACHE REQUIRED)
file(REAL_PATH ${nvcc} nvcc)
cmake_path(GET nvcc PARENT_PATH toolkit)
set(cuda_places HINTS ${TIMBRE_LIBTORCH}/../nvidia/nccl ${TIMBRE_LIBTORCH} ${toolkit}/.. ${toolkit}/../targets/x86_64-linux
                NO_CMAKE_PATH)
import_dependency(c10_cuda c10/cuda/CUDAStream.h LIBRARIES c10_cuda FIND ${only_there})
# Wheels have these two only under their full names.
import_dependency(cudart cuda_runtime_api.h FIND ${cuda_places})
import_dependency(nccl nccl.h FIND ${cuda_places})
set(library_places NAMES_PER_DIR PATH_SUFFIXES lib lib64 ${cuda_places} NO_CACHE REQUIRED)
find_library(cudart_library NAMES cudart libcudart.so.13 libcudart.so.12 ${library_places})
find_library(nccl_library NAMES libnccl.so.2 ${library_places})
target_link_libraries(deps::cudart INTERFACE ${cudart_library})
target_link_libraries(deps::nccl INTERFACE ${nccl_library})

# Code for Ampere and Hopper, and PTX that the driver compiles for any other GPU from Turing on.
function(add_cuda_source target source)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}-kernels.o)
  set(strict $<$<BOOL:${TIMBRE_WERROR}>:--Werror=all-warnings>)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${nvcc} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -O2 -Xcompiler=-fPIC ${strict}
            -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90
            -I${CMAKE_CURRENT_SOURCE_DIR} -isystem ${torch_include} -MD -MF ${object}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object})
  target_sources(${target} PRIVATE ${object})
endfunction()
