cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GRADSTEP REQUIRED IMPORTED_TARGET gradstep)
add_executable(consumer main.c)
target_link_libraries(consumer PkgConfig::GRADSTEP)
