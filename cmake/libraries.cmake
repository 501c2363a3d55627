# The libraries that come from the distribution.

function(require_library name header library package)
    find_path(${name}_INCLUDE ${header})
    find_library(${name}_LIBRARY NAMES ${library})
    if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
        message(FATAL_ERROR "${name} is missing. Install its development package (${package} on Debian).")
    endif()
    add_library(${name} INTERFACE)
    target_include_directories(${name} SYSTEM INTERFACE ${${name}_INCLUDE})
    target_link_libraries(${name} INTERFACE ${${name}_LIBRARY})
endfunction()

# scripts/build-zydis.sh puts a Zydis there if the distribution's is too old.
set(OWN_ZYDIS ${CMAKE_BINARY_DIR}/zydis)
list(APPEND CMAKE_PREFIX_PATH ${OWN_ZYDIS})
require_library(Zydis Zydis/Zydis.h Zydis libzydis-dev)
file(STRINGS ${Zydis_INCLUDE}/Zydis/Zydis.h old_version REGEX "^#define ZYDIS_VERSION .*0x000[0-3]")
if(old_version)
    unset(Zydis_INCLUDE CACHE)
    unset(Zydis_LIBRARY CACHE)
    message(FATAL_ERROR "Zydis is older than version 4. Run: scripts/build-zydis.sh ${OWN_ZYDIS}")
endif()

require_library(Zstandard zstd.h zstd libzstd-dev)
require_library(xxHash xxhash.h xxhash libxxhash-dev)
require_library(libelf gelf.h elf libelf-dev)
# The shared libdw and its decompressors would add 0.3 ms to the start of every recording.
require_library(libdw elfutils/libdw.h "libdw.a;dw" libdw-dev)
# Only its header is used; the library is loaded if DEBUGINFOD_URLS is set.
require_library(libdebuginfod elfutils/debuginfod.h debuginfod libdebuginfod-dev)
require_library(libiberty libiberty/demangle.h iberty libiberty-dev)
require_library(Jansson jansson.h jansson libjansson-dev)
require_library(zlib zlib.h z zlib1g-dev)
# Only its headers are used; the library is loaded when a packed trace is met.
require_library(libarchive archive.h archive libarchive-dev)
find_package(Threads REQUIRED)
