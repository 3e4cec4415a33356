# A project of its own:  cmake -B build -DCMAKE_PREFIX_PATH=<where splitqmc is installed> && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(splitqmc_library_examples LANGUAGES C CXX)

find_package(splitqmc 0.1 REQUIRED)

add_executable(from_eshdf from_eshdf.cpp)
target_link_libraries(from_eshdf PRIVATE splitqmc::splitqmc)

add_executable(from_grid from_grid.c)
target_link_libraries(from_grid PRIVATE splitqmc::splitqmc m)
