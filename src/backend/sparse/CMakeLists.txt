# The sparse direct solvers, in modules so that libc3l needs only BLAS and LAPACK.
if(C3L_CUDA AND CUDAToolkit_FOUND AND NOT cudss IN_LIST C3L_WITHOUT)
  find_path(CUDSS_INCLUDE_DIR cudss.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(CUDSS_LIBRARY libcudss.so.1 HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
if(CUDSS_INCLUDE_DIR AND CUDSS_LIBRARY)
  add_library(c3l_cudss MODULE cudss.c)
  target_include_directories(c3l_cudss SYSTEM PRIVATE ${CUDSS_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(c3l_cudss PRIVATE c3l_settings ${CUDSS_LIBRARY})
  set_target_properties(c3l_cudss PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

find_path(MUMPS_INCLUDE_DIR dmumps_c.h PATH_SUFFIXES MUMPS mumps)
find_library(MUMPS_REAL_LIBRARY dmumps_seq)
find_library(MUMPS_COMPLEX_LIBRARY zmumps_seq)
if(mumps IN_LIST C3L_WITHOUT OR
   NOT (MUMPS_INCLUDE_DIR AND MUMPS_REAL_LIBRARY AND MUMPS_COMPLEX_LIBRARY))
  message(STATUS "Building without MUMPS: large sparse models in continuous time will be refused")
  return()
endif()

find_package(Threads REQUIRED)
add_library(c3l_sparse MODULE mumps.c)
target_include_directories(c3l_sparse SYSTEM PRIVATE ${MUMPS_INCLUDE_DIR})
target_link_libraries(c3l_sparse PRIVATE
  c3l_settings ${MUMPS_REAL_LIBRARY} ${MUMPS_COMPLEX_LIBRARY} OpenMP::OpenMP_C Threads::Threads m)
set_target_properties(c3l_sparse PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(c3l c3l_sparse)
add_dependencies(c3l_internal c3l_sparse)
