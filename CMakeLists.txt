cmake_minimum_required(VERSION 3.22)
project(etcd-entrypoint VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Container command that founds, joins and heals an etcd cluster")

option(ETCD_ENTRYPOINT_STATIC "Link statically, with the libcurl under CURL_ROOT" OFF)
option(ETCD_ENTRYPOINT_WERROR "Treat warnings as errors" OFF)
option(ETCD_ENTRYPOINT_SANITIZE "Build with ASan and UBSan" OFF)
option(ETCD_ENTRYPOINT_FUZZ "Build tests/fuzz/*_fuzzer.cpp with libFuzzer, ASan and UBSan (needs clang)" OFF)
option(BUILD_TESTING "Build the Catch2 tests, if Catch2 is installed" ON)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

# Everything but main(), so that the tests link the very code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/main\\.cpp$")
add_library(entrypoint STATIC ${sources})
target_include_directories(entrypoint PUBLIC src)
target_link_libraries(entrypoint PUBLIC dependencies PRIVATE warnings)
target_precompile_headers(entrypoint PRIVATE ${heavy_headers})

# The simulation calls the core many millions of times.
list(FILTER sources INCLUDE REGEX "/src/core/[^/]+$")
set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS $<$<NOT:$<BOOL:${ETCD_ENTRYPOINT_SANITIZE}>>:-O2>)

add_executable(etcd-entrypoint src/main.cpp)
target_compile_definitions(etcd-entrypoint PRIVATE ETCD_ENTRYPOINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(etcd-entrypoint PRIVATE entrypoint warnings)

include(cmake/tests.cmake)
include(cmake/packaging.cmake)
