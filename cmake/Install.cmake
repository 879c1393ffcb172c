# The C++ package and the .deb. The wheel's files are listed in tools/python/CMakeLists.txt.
if(SKBUILD)
  return()
endif()
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# All the stages in one shared library, so that its users need none of our -dev packages.
add_library(sspmap_library SHARED)
add_library(sspmap::sspmap ALIAS sspmap_library)
foreach(stage frontend nef mapping backends emulator driver)
  target_sources(sspmap_library PRIVATE $<TARGET_OBJECTS:sspmap_${stage}>)
endforeach()
target_link_libraries(sspmap_library PRIVATE sspmap_driver)
target_compile_features(sspmap_library INTERFACE cxx_std_20)
target_include_directories(sspmap_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/sspmap>)
set_target_properties(sspmap_library PROPERTIES OUTPUT_NAME sspmap EXPORT_NAME sspmap LINKER_LANGUAGE CXX
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Building the command is then enough for `cmake --install`.
add_dependencies(sspmap sspmap_library)

install(TARGETS sspmap_library EXPORT sspmap LIBRARY)
install(CODE "set(source \"${PROJECT_SOURCE_DIR}\")
              set(destination \"${CMAKE_INSTALL_INCLUDEDIR}/sspmap\")")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/InstallHeaders.cmake)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sspmap)
install(EXPORT sspmap NAMESPACE sspmap:: FILE sspmapConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(sspmapConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sspmapConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY docs examples TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sspmap project")
set(CPACK_PACKAGE_VENDOR "The sspmap project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The sspmap command and C++ library, which compile Spatial Semantic Pointer
models for Loihi and SpiNNaker, and emulate those chips.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
