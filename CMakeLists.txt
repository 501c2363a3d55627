cmake_minimum_required(VERSION 3.16)
project(reprise VERSION 0.1.0 LANGUAGES C ASM)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    message(FATAL_ERROR "Reprise runs only on x86-64 Linux")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Werror -msse4.2 -fno-strict-aliasing)
add_compile_definitions(_GNU_SOURCE)

set(SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/src)
set(GENERATED ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED})
include_directories(${SOURCES} ${GENERATED})
set(COMPAT ${CMAKE_CURRENT_SOURCE_DIR}/compat)
include_directories(SYSTEM ${COMPAT})

include(cmake/libraries.cmake)
include(cmake/guests.cmake)
include(cmake/host.cmake)
include(cmake/install.cmake)
include(cmake/static.cmake)

enable_testing()
add_subdirectory(tests)
