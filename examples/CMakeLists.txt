# Builds against an installed c3l: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(c3l_examples C CXX Fortran)
find_package(c3l REQUIRED COMPONENTS fortran)

add_executable(bound_c bound.c)
target_link_libraries(bound_c c3l::c3l)

add_executable(agent_cpp agent.cpp)
target_link_libraries(agent_cpp c3l::c3l)

add_executable(bound_fortran bound.f90)
target_link_libraries(bound_fortran c3l::fortran)

add_executable(regulator_c regulator.c)
target_link_libraries(regulator_c c3l::c3l)

add_executable(regulator_fortran regulator.f90)
target_link_libraries(regulator_fortran c3l::fortran)

add_executable(rod_fortran rod.f90)
target_link_libraries(rod_fortran c3l::fortran)

if(TARGET c3l::mpi)
  add_executable(fleet_mpi_c fleet_mpi.c)
  target_link_libraries(fleet_mpi_c c3l::mpi)

  add_executable(stencil_mpi stencil_mpi.c)
  target_link_libraries(stencil_mpi c3l::mpi)

  find_package(MPI REQUIRED COMPONENTS Fortran)
  add_executable(fleet_mpi_fortran fleet_mpi.f90)
  target_link_libraries(fleet_mpi_fortran c3l::mpi_fortran MPI::MPI_Fortran)
endif()

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_executable(device_stream device_stream.c)
  target_link_libraries(device_stream c3l::c3l CUDA::cudart)
endif()
