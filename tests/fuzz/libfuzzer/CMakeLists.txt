# Links only the layers that hold parsers, which halves the build.
add_executable(fuzz main.cc ../targets.cc ${PROJECT_SOURCE_DIR}/src/search/space.cc ${PROJECT_SOURCE_DIR}/src/backend/plda.cc
               ${PROJECT_SOURCE_DIR}/src/backend/scores.cc)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
foreach(layer IN ITEMS base table audio corpus feat graph arch convert)
  target_link_libraries(fuzz PRIVATE layer-${layer})
endforeach()
target_link_libraries(fuzz PRIVATE deps::boost deps::eigen deps::zip)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
