# What `make install` and `make package` write. No file names the prefix, so the whole may be moved.
get_property(libraries GLOBAL PROPERTY timbre_libraries)

# Libraries that make put under tools/ are carried along. Any others are loaded from where they are.
get_property(outside GLOBAL PROPERTY timbre_dependency_dirs)
list(REMOVE_DUPLICATES outside)
set(own_tools ${PROJECT_SOURCE_DIR}/tools)
foreach(dir IN LISTS outside)
  cmake_path(IS_PREFIX own_tools ${dir} is_carried)
  if(is_carried)
    list(REMOVE_ITEM outside ${dir})
  endif()
endforeach()

function(install_binaries destination)
  set(search $ORIGIN/../lib $ORIGIN/../lib/timbre $ORIGIN/../lib/timbre/openmpi/lib ${outside})
  set_target_properties(${ARGN} PROPERTIES INSTALL_RPATH "${search}")
  install(TARGETS ${ARGN} DESTINATION ${destination})
  # conda-forge's compiler adds its own folder, which CMake would leave in.
  list(JOIN search : search)
  foreach(target IN LISTS ARGN)
    install(CODE "file(RPATH_SET FILE \"\${root}/${destination}/$<TARGET_FILE_NAME:${target}>\" NEW_RPATH [[${search}]])")
  endforeach()
endfunction()

install(CODE [[cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE root)
               string(PREPEND root "$ENV{DESTDIR}")]])
install_binaries(bin ${tool_names})
install_binaries(lib ${libraries})
install(DIRECTORY include/timbre DESTINATION include)

install(FILES README.md CHANGELOG.md INSTALL LICENSE DESTINATION share/timbre)
install(FILES ${PROJECT_BINARY_DIR}/segmentation-3.0.mdl DESTINATION share/timbre OPTIONAL)  # make package fetches it.
install(DIRECTORY docs examples utils DESTINATION share/timbre USE_SOURCE_PERMISSIONS)
file(GLOB recipes RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS egs/*/run.sh)
foreach(recipe IN LISTS recipes)
  cmake_path(GET recipe PARENT_PATH dir)
  install(PROGRAMS ${recipe} DESTINATION share/timbre/${dir})
  install(FILES ${dir}/path.sh ${dir}/README.md DESTINATION share/timbre/${dir})
  install(FILES ${dir}/cmd.sh DESTINATION share/timbre/${dir} OPTIONAL)
  install(DIRECTORY ${dir}/conf ${dir}/local DESTINATION share/timbre/${dir} USE_SOURCE_PERMISSIONS)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(TimbreConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/timbre.pc.in timbre.pc @ONLY)
install(FILES cmake/TimbreConfig.cmake ${PROJECT_BINARY_DIR}/TimbreConfigVersion.cmake DESTINATION lib/cmake/Timbre)
install(FILES ${PROJECT_BINARY_DIR}/timbre.pc DESTINATION lib/pkgconfig)

install(CODE "set(tools [[${tool_names}]])
              set(built [[${PROJECT_BINARY_DIR}]])
              set(source [[${PROJECT_SOURCE_DIR}]])")
install(CODE [[
  file(CREATE_LINK ../share/timbre/utils/copy_recipe.sh "${root}/bin/copy-recipe" SYMBOLIC)
  file(CREATE_LINK ../share/timbre/utils/list_tools.sh "${root}/bin/timbre" SYMBOLIC)
  execute_process(COMMAND "${source}/tools/carry_libraries.sh" "${built}" "${root}" COMMAND_ERROR_IS_FATAL ANY)
  file(MAKE_DIRECTORY "${root}/share/man/man1" "${root}/share/bash-completion/completions")
  foreach(tool IN LISTS tools)
    execute_process(COMMAND "${root}/bin/${tool}" --help=man OUTPUT_FILE "${root}/share/man/man1/${tool}.1"
                    COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND "${root}/bin/${tool}" --help=bash OUTPUT_FILE "${root}/share/bash-completion/completions/${tool}"
                    COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
]])

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME timbre-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
