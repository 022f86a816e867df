# Defines the target `dependencies`: every library that the product uses.

if(ETCD_ENTRYPOINT_STATIC)
  set(OPENSSL_USE_STATIC_LIBS ON)
  set(CURL_NO_CURL_CMAKE ON)
  set(logging spdlog::spdlog_header_only fmt::fmt-header-only)
else()
  set(logging spdlog::spdlog fmt::fmt)
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(CURL 7.84 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(cxxopts 3 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

add_library(dependencies INTERFACE)
target_compile_definitions(dependencies INTERFACE CXXOPTS_NO_REGEX)
target_link_libraries(dependencies INTERFACE
  CURL::libcurl OpenSSL::SSL OpenSSL::Crypto Threads::Threads nlohmann_json::nlohmann_json cxxopts::cxxopts ${logging})
