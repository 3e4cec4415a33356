# Parsing the standard headers is nearly half the cost of most files, so it is done once. A compiler cache saves
# more than that and does not work with precompiled headers, so they are left out where one is in use.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(SPLITQMC_PRECOMPILE ON)
  set(CMAKE_CXX_COMPILE_OPTIONS_INVALID_PCH "")  # a file with other flags just parses the headers again
  # A header serves only the files that agree with it on these.
  target_compile_options(splitqmc_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-pthread;-fPIC>")
  target_link_libraries(splitqmc_options INTERFACE OpenMP::OpenMP_CXX)
endif()

# splitqmc_precompile(NAME [HEADERS header... LINK target...]) precompiles the common headers, and any others given.
function(splitqmc_precompile name)
  if(SPLITQMC_PRECOMPILE)
    cmake_parse_arguments(ARG "" "" "HEADERS;LINK" ${ARGN})
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE splitqmc_options fmt::fmt ${ARG_LINK})
    target_precompile_headers(${name} PRIVATE <algorithm> <array> <chrono> <cmath> <complex> <filesystem> <functional>
      <map> <memory> <numbers> <numeric> <optional> <set> <span> <string> <vector> <fmt/core.h> ${ARG_HEADERS})
  endif()
endfunction()

function(splitqmc_use_precompiled target name)
  if(SPLITQMC_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_link_libraries(${target} PRIVATE fmt::fmt)
  endif()
endfunction()
