# Writes OUTPUT: the notices of every library in the static binary, and the licences that they refer to.
#   cmake -DLINK_MAP=FILE -DCURL_ROOT=DIR -DOUTPUT=FILE -P notices.cmake
# Fails if a notice is missing, or if the linker took code from a library that is not named here.
# The notices are Debian's. Elsewhere, $ETCD_ENTRYPOINT_NOTICES names a directory with a file for each library.
cmake_minimum_required(VERSION 3.22)

# library(NAME NOTICE ARCHIVE...). One without archives is compiled in from its headers.
macro(library name notice)
  set(notice_of_${name} "${notice}")
  foreach(archive IN ITEMS ${ARGN})
    set(library_of_${archive} ${name})
  endforeach()
  if(${ARGC} EQUAL 2)
    list(APPEND libraries ${name})
  endif()
endmacro()

set(doc /usr/share/doc)
library(curl "${CURL_ROOT}/share/doc/curl/copyright" curl)
library(OpenSSL ${doc}/libssl-dev/copyright ssl crypto)
library(nghttp2 ${doc}/libnghttp2-dev/copyright nghttp2)
library(zlib ${doc}/zlib1g-dev/copyright z)
library(zstd ${doc}/libzstd-dev/copyright zstd)
library(pugixml ${doc}/libpugixml-dev/copyright pugixml)
library(inih ${doc}/libinih-dev/copyright inih)
library(glibc ${doc}/libc6-dev/copyright c m mvec resolv pthread dl rt)
library(libstdc++-and-libgcc ${doc}/libstdc++6/copyright stdc++ gcc gcc_eh atomic)
library(nlohmann-json ${doc}/nlohmann-json3-dev/copyright)
library(cxxopts ${doc}/libcxxopts-dev/copyright)
library(spdlog ${doc}/libspdlog-dev/copyright)
library(fmt ${doc}/libfmt-dev/copyright)
library(protozero ${doc}/libprotozero-dev/copyright)

# The map has a line "/path/libNAME.a(member.o)" for each member that was taken. Our own archives have relative paths.
file(STRINGS "${LINK_MAP}" members REGEX "^/.*\\.a\\(")
if(NOT members)
  message(FATAL_ERROR "${LINK_MAP} names no library: link with GNU ld")
endif()
list(TRANSFORM members REPLACE "^[^(]*/(lib)?([^/(]+)\\.a\\(.*" "\\2" OUTPUT_VARIABLE archives)
list(TRANSFORM archives REPLACE "-[0-9.]+$" "") # libm-2.36.a
list(REMOVE_DUPLICATES archives)
foreach(archive IN LISTS archives)
  if(NOT DEFINED library_of_${archive})
    message(FATAL_ERROR "lib${archive}.a is linked, but has no notice: add it to ${CMAKE_CURRENT_LIST_FILE}")
  endif()
  list(APPEND libraries ${library_of_${archive}})
endforeach()
list(REMOVE_DUPLICATES libraries)
list(SORT libraries CASE INSENSITIVE)

set(text "etcd-entrypoint is under the licence in LICENSE. Its static binary also holds the libraries below.\n")
function(add_section title path)
  if(EXISTS "${path}")
    file(READ "${path}" section)
  endif()
  if("${section}" STREQUAL "")
    message(FATAL_ERROR "The notice of ${title} is missing: ${path}. Install the package that has it, or set "
      "ETCD_ENTRYPOINT_NOTICES to a directory that has it as the file ${title}.")
  endif()
  set(text "${text}\n======== ${title} ========\n\n${section}" PARENT_SCOPE)
endfunction()

foreach(name IN LISTS libraries)
  if(DEFINED ENV{ETCD_ENTRYPOINT_NOTICES} AND EXISTS "$ENV{ETCD_ENTRYPOINT_NOTICES}/${name}")
    set(notice_of_${name} "$ENV{ETCD_ENTRYPOINT_NOTICES}/${name}")
  endif()
  add_section(${name} "${notice_of_${name}}")
endforeach()

# Debian's notices only point to the common licences, and an image has no such directory.
string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]" licences "${text}")
list(REMOVE_DUPLICATES licences)
foreach(path IN LISTS licences)
  cmake_path(GET path FILENAME name)
  add_section(${name} "${path}")
endforeach()

file(WRITE "${OUTPUT}" "${text}")
