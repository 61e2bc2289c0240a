# find_package(tune) gives the imported program tune::tune, and
#
#   tune_add_header(<target> KERNELS <kernel>... [OUTPUT <name>] [CONFIGS <folder>]
#                   [EMBED | NO_EMBED] [ALLOW_STALE])
#
# which generates <name> (tuned.h) for <target> to include, and again whenever a config, a spec or
# a kernel's source changes. Relative paths start at the current source folder, where CONFIGS
# defaults to configs/. A header that embeds code needs CUDA::cudart or CUDA::cudart_static.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(tune_FOUND FALSE)
  set(tune_NOT_FOUND_MESSAGE "tune needs CMake 3.20 or later")
  return()
endif()

if(NOT TARGET tune::tune)
  get_filename_component(_tune_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_tune_program "${_tune_here}/../../../bin/tune" ABSOLUTE)
  add_executable(tune::tune IMPORTED GLOBAL)
  set_target_properties(tune::tune PROPERTIES IMPORTED_LOCATION "${_tune_program}")
  unset(_tune_here)
  unset(_tune_program)
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(tune_add_header target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED;NO_EMBED;ALLOW_STALE" "OUTPUT;CONFIGS" "KERNELS")
  if(NOT TARGET "${target}" OR NOT arg_KERNELS OR arg_UNPARSED_ARGUMENTS
     OR (arg_EMBED AND arg_NO_EMBED))
    message(FATAL_ERROR "Usage: tune_add_header(<existing target> KERNELS <kernel>... "
                        "[OUTPUT <name>] [CONFIGS <folder>] [EMBED | NO_EMBED] [ALLOW_STALE])")
  endif()
  if(NOT arg_OUTPUT)
    set(arg_OUTPUT tuned.h)
  endif()
  set(options)
  if(arg_CONFIGS)
    list(APPEND options --configs "${arg_CONFIGS}")
  endif()
  if(arg_EMBED)
    list(APPEND options --embed)
  elseif(arg_NO_EMBED)
    list(APPEND options --no-embed)
  endif()
  if(arg_ALLOW_STALE)
    list(APPEND options --allow-stale)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_tuned")
  get_filename_component(header "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${folder}")
  if(IS_ABSOLUTE "${arg_OUTPUT}")
    get_filename_component(folder "${header}" DIRECTORY)
  endif()
  add_custom_command(
    OUTPUT "${header}"
    COMMAND tune::tune header ${options} -o "${header}" --depfile "${header}.d" -- ${arg_KERNELS}
    DEPENDS tune::tune
    DEPFILE "${header}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Generating ${arg_OUTPUT} from the tuned configs"
    VERBATIM)
  target_sources("${target}" PRIVATE "${header}")
  target_include_directories("${target}" PRIVATE "${folder}")
endfunction()

cmake_policy(POP)
