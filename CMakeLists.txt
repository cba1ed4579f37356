cmake_minimum_required(VERSION 3.20...4.0)
project(dynhom LANGUAGES CXX)

option(DYNHOM_WERROR "Treat compiler warnings as errors" OFF)
option(DYNHOM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(FATAL_ERROR
    "dynhom needs OpenMP, and this C++ compiler has none. Use GCC or MSVC, or install the runtime "
    "for Clang: `apt install libomp-dev`, or on macOS `brew install libomp` and "
    "`export OpenMP_ROOT=$(brew --prefix libomp)`.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_include_directories(_core PRIVATE cpp)
target_link_libraries(_core PRIVATE OpenMP::OpenMP_CXX)

# Most of the build would go into parsing pybind11 once for each file of bindings.
if(SKBUILD)
  file(GLOB bindings cpp/bindings/*.cpp)
  set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()

if(MSVC)
  target_compile_options(_core PRIVATE /W3 $<$<BOOL:${DYNHOM_WERROR}>:/WX>)
else()
  # Without fused multiply-adds, every instruction set rounds alike.
  target_compile_options(_core PRIVATE -Wall -Wextra -Wshadow -ffp-contract=off
                                       $<$<BOOL:${DYNHOM_WERROR}>:-Werror>)
  # These loops do a load and a store each, so the loop's own branch is a large part of them.
  file(GLOB short_loops cpp/counting/*.cpp cpp/edges/*.cpp cpp/labels/*.cpp cpp/propagation/adjacency.cpp)
  if(NOT DYNHOM_SANITIZE)
    set_source_files_properties(${short_loops} PROPERTIES COMPILE_OPTIONS -funroll-loops)
  endif()
endif()

if(DYNHOM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(_core PRIVATE ${sanitizers} -O1 -g1)
  target_link_options(_core PRIVATE ${sanitizers})
endif()

install(TARGETS _core DESTINATION dynhom)
