# A project of your own that uses Timbre's library.
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX     with an installed Timbre
#   cmake -B build -DTIMBRE_URL=GIT_URL           or built from source along with this; INSTALL says what that needs
cmake_minimum_required(VERSION 3.25)
project(Examples LANGUAGES C CXX)

if(TIMBRE_URL)
  include(FetchContent)
  FetchContent_Declare(Timbre GIT_REPOSITORY ${TIMBRE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Timbre)
else()
  find_package(Timbre REQUIRED)
endif()

add_executable(embed embed.cc)
add_executable(compare compare.c)
target_link_libraries(embed PRIVATE Timbre::timbre)
target_link_libraries(compare PRIVATE Timbre::timbre)
