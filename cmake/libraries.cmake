# The libraries that come from the distribution.

function(require_library name header library package)
    find_path(${name}_INCLUDE ${header})
    find_library(${name}_LIBRARY ${library})
    if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
        message(FATAL_ERROR "${name} is missing. Install its development package (${package} on Debian).")
    endif()
    add_library(${name} INTERFACE)
    target_include_directories(${name} SYSTEM INTERFACE ${${name}_INCLUDE})
    target_link_libraries(${name} INTERFACE ${${name}_LIBRARY})
endfunction()

require_library(Zydis Zydis/Zydis.h Zydis libzydis-dev)
require_library(Zstandard zstd.h zstd libzstd-dev)
require_library(xxHash xxhash.h xxhash libxxhash-dev)
require_library(libelf gelf.h elf libelf-dev)
require_library(Jansson jansson.h jansson libjansson-dev)
require_library(zlib zlib.h z zlib1g-dev)
# Only its headers are used; the library is loaded when a packed trace is met.
require_library(libarchive archive.h archive libarchive-dev)
find_package(Threads REQUIRED)
