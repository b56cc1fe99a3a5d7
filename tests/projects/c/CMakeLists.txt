cmake_minimum_required(VERSION 3.16)
project(checksum C CXX)

add_library(adler STATIC adler.c)
add_executable(checksum main.cpp)
target_link_libraries(checksum adler)
