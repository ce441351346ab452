# A program links the library after this: c3l, or c3l_internal if it tests the insides too.
add_library(c3l_test_support STATIC agents.c audit.c dense.c fleets.c solves.c)
target_include_directories(c3l_test_support PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(c3l_test_support PRIVATE c3l_settings PkgConfig::CRITERION m)
if(has_every_format)
  target_sources(c3l_test_support PRIVATE data.c)
  target_link_libraries(c3l_test_support PRIVATE c3l_io)
endif()
