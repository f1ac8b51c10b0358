# Links only the layers that hold parsers, which halves the build.
set(parts search/space.cc backend/vectors/algebra.cc backend/scoring/plda.cc
          backend/vectors/products.cc backend/evaluation/scores.cc diarize/output/transcript.cc
          diarize/output/readable_json.cc recipe/step_record.cc)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(fuzz main.cc ../targets.cc ${parts})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
foreach(layer IN ITEMS base table audio corpus feat graph arch convert-import convert-transforms)
  target_link_libraries(fuzz PRIVATE layer-${layer})
endforeach()
target_link_libraries(fuzz PRIVATE deps::boost deps::eigen deps::zip)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
