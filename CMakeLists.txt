cmake_minimum_required(VERSION 3.22)
project(etcd-entrypoint VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Container command that founds, joins and heals an etcd cluster")

option(ETCD_ENTRYPOINT_STATIC "Link statically, with the libcurl under CURL_ROOT" OFF)
option(ETCD_ENTRYPOINT_WERROR "Treat warnings as errors" OFF)
option(ETCD_ENTRYPOINT_SANITIZE "Build with ASan and UBSan" OFF)
option(ETCD_ENTRYPOINT_COVERAGE "Have gcov count the lines of src/core and src/jobs" OFF)
option(ETCD_ENTRYPOINT_FUZZ "Build tests/fuzz/*_fuzzer.cpp with libFuzzer, ASan and UBSan (needs clang)" OFF)
option(ETCD_ENTRYPOINT_BATCHES "Compile several files as one: faster from scratch, slower after an edit" OFF)
option(BUILD_TESTING "Build the Catch2 tests, if Catch2 is installed" ON)

include(cmake/compiler.cmake)
include(cmake/batches.cmake)
include(cmake/dependencies.cmake)

# What the simulation runs.
file(GLOB core_sources CONFIGURE_DEPENDS src/core/*.cpp src/jobs/*.cpp)
add_library(core OBJECT ${core_sources})
target_include_directories(core PRIVATE src)
target_link_libraries(core PRIVATE dependencies warnings)
target_compile_options(core PRIVATE ${for_speed}) # the simulation calls it many millions of times
compile_in_batches(core)
if(ETCD_ENTRYPOINT_COVERAGE)
  target_compile_options(core PRIVATE --coverage -O0) # or lines vanish into each other
  add_link_options(--coverage)
endif()

# Everything but main(), so that the tests link the very code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(main|(core|jobs)/[^/]+)\\.cpp$")
add_library(entrypoint STATIC ${sources})
target_include_directories(entrypoint PUBLIC src)
target_link_libraries(entrypoint PUBLIC dependencies PRIVATE warnings)
target_precompile_headers(entrypoint PRIVATE ${heavy_headers})
compile_in_batches(entrypoint)
target_sources(entrypoint PRIVATE $<TARGET_OBJECTS:core>)

add_executable(etcd-entrypoint src/main.cpp)
target_compile_definitions(etcd-entrypoint PRIVATE ETCD_ENTRYPOINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(etcd-entrypoint PRIVATE entrypoint warnings)

include(cmake/tests.cmake)
include(cmake/packaging.cmake)
