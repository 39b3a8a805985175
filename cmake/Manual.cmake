# The man page and completion come from a tool that holds the program's own tables.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

set(MANUAL_FOLDER ${PROJECT_BINARY_DIR}/manual)
file(GLOB COMMAND_SOURCES CONFIGURE_DEPENDS cli/*.c)
add_library(binlane_commands OBJECT ${COMMAND_SOURCES})
target_compile_definitions(binlane_commands PRIVATE main=program_main)
target_link_libraries(binlane_commands PRIVATE binlane_static PkgConfig::DEPS)
set_target_properties(binlane_commands PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB MANUAL_SOURCES CONFIGURE_DEPENDS cli/manual/*.c)
add_executable(binlane_manual ${MANUAL_SOURCES})
target_include_directories(binlane_manual PRIVATE cli)
target_compile_options(binlane_manual PRIVATE ${BINLANE_WARNINGS})
target_link_libraries(binlane_manual PRIVATE binlane_commands binlane_static)
set_target_properties(binlane_manual PROPERTIES
                      OUTPUT_NAME generate RUNTIME_OUTPUT_DIRECTORY ${MANUAL_FOLDER})

set(MANUAL_FILES commands.md binlane.1 binlane.bash _binlane)
list(TRANSFORM MANUAL_FILES PREPEND ${MANUAL_FOLDER}/)
add_custom_command(
  OUTPUT ${MANUAL_FILES}
  COMMAND binlane_manual markdown commands.md
  COMMAND binlane_manual man binlane.1
  COMMAND binlane_manual bash binlane.bash
  COMMAND binlane_manual zsh _binlane
  WORKING_DIRECTORY ${MANUAL_FOLDER}
  DEPENDS binlane_manual)
# A sanitized program cannot start everywhere that it can be built.
if(NOT BINLANE_SANITIZE)
  add_custom_target(manual ALL DEPENDS ${MANUAL_FILES})
endif()
