find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The headers of Python 3.10 or later are missing. "
                      "On Debian or Ubuntu: apt install python3-dev")
endif()

file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS native/*.c)
Python_add_library(binlane_python MODULE WITH_SOABI ${BINDING_SOURCES})
set_target_properties(binlane_python PROPERTIES OUTPUT_NAME _native)
target_compile_options(binlane_python PRIVATE ${BINLANE_WARNINGS})
target_link_libraries(binlane_python PRIVATE binlane_static)
# The library stays private, so that another copy in the same process cannot take its place.
target_link_options(binlane_python PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS binlane_python LIBRARY DESTINATION binlane COMPONENT python EXCLUDE_FROM_ALL)
