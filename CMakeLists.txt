cmake_minimum_required(VERSION 3.16)
project(rocprof-ts C CXX ASM)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_C_FLAGS_RELEASE -O2)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
find_package(Threads REQUIRED)
find_program(NODE node REQUIRED)

include_directories(native ${CMAKE_BINARY_DIR})
add_compile_options(-Wall -Wextra -ffunction-sections -fdata-sections)
if("$ENV{ROCPROF_TS_WERROR}")
  add_compile_options(-Werror)
endif()
# The runtimes may need a newer libstdc++ than the system's, so we must never be the ones to load it.
add_link_options(-static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--gc-sections)
# Not every compiler does this by itself, and the tracer must load no more into a program than it uses.
add_link_options(LINKER:--as-needed)

# The tracer: preloaded into the program.
file(GLOB api_tables CONFIGURE_DEPENDS schemas/api/*.tsv)
set(generated ${CMAKE_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/stamp
  BYPRODUCTS ${generated}/operations.h ${generated}/wrappers.cpp ${generated}/hip_callbacks.h ${generated}/text_uses.h
  COMMAND ${NODE} ${CMAKE_SOURCE_DIR}/dist/generate.cjs ${generated}
  COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
  DEPENDS ${api_tables} ${CMAKE_SOURCE_DIR}/dist/generate.cjs
  COMMENT "Generating wrappers from schemas/api"
  VERBATIM)
add_custom_target(generate DEPENDS ${generated}/stamp)

file(GLOB_RECURSE tracer_sources CONFIGURE_DEPENDS native/tracer/*.cpp native/tracer/*.S)
add_library(rocprof-ts-tracer SHARED ${generated}/wrappers.cpp ${tracer_sources})
add_dependencies(rocprof-ts-tracer generate)
# Without clean-ups of ours, the program's exceptions pass through the wrappers by its own unwinder.
target_compile_options(rocprof-ts-tracer PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti -fasynchronous-unwind-tables -mprfchw>)
# Packing a record's fields into vectors takes more instructions than storing them, and stalls on those just stored.
target_compile_options(rocprof-ts-tracer PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-tree-slp-vectorize>)
target_link_options(rocprof-ts-tracer PRIVATE
  LINKER:--version-script=${CMAKE_SOURCE_DIR}/native/tracer/exports.map LINKER:-z,nodelete LINKER:-z,defs
  LINKER:-z,noseparate-code)
# A launch passes through a dozen small files, which GCC can then inline. The wrappers would only link slowly.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(${tracer_sources} PROPERTIES COMPILE_OPTIONS -flto)
  target_link_options(rocprof-ts-tracer PRIVATE -flto=auto)
endif()
target_link_libraries(rocprof-ts-tracer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set(ROCPROF_TS_SANITIZE "" CACHE STRING "Build the tracer with -fsanitize=<this>, as tests/full does")
if(ROCPROF_TS_SANITIZE)
  target_compile_options(rocprof-ts-tracer PRIVATE -fsanitize=${ROCPROF_TS_SANITIZE} -O1 -g1)
  target_link_options(rocprof-ts-tracer PRIVATE -fsanitize=${ROCPROF_TS_SANITIZE})
endif()

# The connector: loaded by Kokkos, under --kokkos-trace.
add_library(rocprof-ts-kokkos MODULE native/kokkos/connector.cpp)
set_target_properties(rocprof-ts-kokkos PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
target_link_libraries(rocprof-ts-kokkos PRIVATE rocprof-ts-tracer)

# The addon: the collector, loaded into the CLI.
if(EXISTS ${CMAKE_SOURCE_DIR}/.git)
  execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
    OUTPUT_VARIABLE git_revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(GLOB_RECURSE addon_sources CONFIGURE_DEPENDS native/addon/*.cpp)
add_library(addon MODULE ${addon_sources})
add_dependencies(addon generate)
set_target_properties(addon PROPERTIES PREFIX "" SUFFIX .node)
target_include_directories(addon SYSTEM PRIVATE ${CMAKE_JS_INC})
set_source_files_properties(native/addon/addon.cpp PROPERTIES COMPILE_DEFINITIONS
  "NAPI_VERSION=8;NODE_ADDON_API_CPP_EXCEPTIONS;NODE_ADDON_API_CPP_EXCEPTIONS_ALL;GIT_REVISION=\"${git_revision}\";COMPILER_ID=\"${CMAKE_CXX_COMPILER_ID}\";COMPILER_VERSION=\"${CMAKE_CXX_COMPILER_VERSION}\"")
target_link_libraries(addon PRIVATE Threads::Threads)

# SQLite, with better-sqlite3's addon and options. Its own binaries need a newer Node and glibc than we do.
set(sqlite ${CMAKE_SOURCE_DIR}/node_modules/better-sqlite3)
file(READ ${sqlite}/deps/defines.gypi sqlite_options)
string(REGEX MATCHALL "(HAVE|SQLITE)_[^']+" sqlite_options "${sqlite_options}")
list(TRANSFORM sqlite_options REPLACE "USE_URI=0" "USE_URI=1")
# The binder gets our shortcut for numbers. The main file is copied too, since it includes what lies beside it.
file(READ ${sqlite}/src/util/binder.cpp binder)
string(REPLACE "Napi::Value arg = info[i];" "Napi::Value arg = info[i]; BIND_IF_NUMBER(arg);" binder "${binder}")
file(GENERATE OUTPUT sqlite/util/binder.cpp CONTENT "${binder}")
configure_file(${sqlite}/src/better_sqlite3.cpp sqlite/better_sqlite3.cpp COPYONLY)
add_library(sqlite MODULE native/sqlite/binding.cpp ${sqlite}/deps/sqlite3/sqlite3.c)
set_target_properties(sqlite PROPERTIES PREFIX "" SUFFIX .node CXX_STANDARD 20 C_VISIBILITY_PRESET hidden)
target_include_directories(sqlite SYSTEM PRIVATE ${CMAKE_JS_INC} ${sqlite}/src ${sqlite}/deps/sqlite3)
set_source_files_properties(${sqlite}/deps/sqlite3/sqlite3.c PROPERTIES
  COMPILE_DEFINITIONS "${sqlite_options}" COMPILE_OPTIONS -w)
set_source_files_properties(native/sqlite/binding.cpp PROPERTIES COMPILE_DEFINITIONS
  "NDEBUG;NAPI_VERSION=8;NAPI_DISABLE_CPP_EXCEPTIONS;NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS")
target_link_libraries(sqlite PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The stub: the command itself.
file(GLOB stub_sources CONFIGURE_DEPENDS native/stub/*.cpp)
add_executable(rocprof-ts ${stub_sources})
set(ROCPROF_TS_BIN ${CMAKE_SOURCE_DIR}/bin CACHE PATH "Where the command goes")
set_target_properties(rocprof-ts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${ROCPROF_TS_BIN})
# In a checkout, the command keeps to the Node that built it.
execute_process(COMMAND ${NODE} -p process.execPath OUTPUT_VARIABLE build_node OUTPUT_STRIP_TRAILING_WHITESPACE)
file(CREATE_LINK ${build_node} ${CMAKE_BINARY_DIR}/node SYMBOLIC)

# The probe: what `rocprof-ts doctor` traces.
add_executable(rocprof-ts-probe native/probe/main.cpp)
set_target_properties(rocprof-ts-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_link_libraries(rocprof-ts-probe PRIVATE ${CMAKE_DL_LIBS})
