# Links only the layers that hold parsers, which halves the build.
set(parts search/space.cc diarize/output/transcript.cc diarize/output/readable_json.cc
          recipe/recipe_config.cc recipe/shell_record.cc recipe/step_record.cc recipe/work_dir.cc
          decide/gallery.cc decide/stored_chain.cc decide/voiceprint.cc
          export/onnx_graph.cc export/onnx_network.cc export/onnx_weights.cc)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(fuzz main.cc ../targets.cc ${parts})
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
foreach(layer IN ITEMS base table audio corpus feat graph arch convert-import convert-transforms
                       backend-vectors backend-evaluation backend-scoring)
  target_link_libraries(fuzz PRIVATE layer-${layer})
endforeach()
target_link_libraries(fuzz PRIVATE deps::boost deps::onnx deps::zip)
target_compile_definitions(fuzz PRIVATE TIMBRE_LINKS_ONNX)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
# Protobuf's own assertions would need Abseil's libraries.
list(FILTER parts INCLUDE REGEX /export/)
set_source_files_properties(${parts} PROPERTIES COMPILE_DEFINITIONS NDEBUG)
