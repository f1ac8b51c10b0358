import_dependency(gtest gtest/gtest.h LIBRARIES gtest_main gmock gtest)
include(GoogleTest)
add_compile_options(-O0)

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(test-support STATIC ${sources})
target_include_directories(test-support PUBLIC .)
target_link_libraries(test-support PUBLIC timbre deps::gtest PRIVATE deps::sndfile)
target_compile_definitions(test-support PRIVATE TIMBRE_ROOT="${PROJECT_SOURCE_DIR}" TIMBRE_BIN="${PROJECT_BINARY_DIR}/bin")

# One program for the tests in some folders. The Makefile chooses among them by label. A slow test uses every core.
function(add_tests name label seconds)
  string(COMPARE EQUAL ${label} slow alone)
  list(TRANSFORM ARGN APPEND /*.cc OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE test-support)
  add_dependencies(${name} tools)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${label} TIMEOUT ${seconds} RUN_SERIAL ${alone})
endfunction()

add_tests(library-tests quick 60 base table audio corpus feat backend graph arch)
add_tests(torch-tests quick 60 nnet train)
target_link_libraries(torch-tests PRIVATE timbre-torch deps::torch)
add_tests(tool-tests quick 400 cli recipes)
add_tests(peer-tests kaldi 300 peers)
add_tests(slow-tests slow 7200 slow)

foreach(probe IN ITEMS dump-batches make-calls)
  add_executable(${probe} probes/${probe}.cc)
  set_target_properties(${probe} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_libraries(dump-batches PRIVATE timbre-torch)
target_link_libraries(make-calls PRIVATE timbre deps::sndfile)
add_dependencies(slow-tests make-calls)

foreach(suite IN ITEMS Optimisers Losses Schedules Networks)
  add_test(PyTorch.${suite} ${PROJECT_SOURCE_DIR}/tools/pytorch/bin/python -B
           ${CMAKE_CURRENT_SOURCE_DIR}/pytorch/training_test.py ${suite})
  list(APPEND python_tests PyTorch.${suite})
endforeach()
add_test(TensorBoard.ReadsOurEvents ${CMAKE_CURRENT_SOURCE_DIR}/pytorch/tensorboard_test.sh)
set_tests_properties(${python_tests} TensorBoard.ReadsOurEvents PROPERTIES LABELS python TIMEOUT 1200 RUN_SERIAL ON
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin;PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}")
