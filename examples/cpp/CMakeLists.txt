cmake_minimum_required(VERSION 3.22)
project(peak LANGUAGES CXX)

find_package(sspmap 0.1 REQUIRED)
add_executable(peak peak.cpp)
target_link_libraries(peak PRIVATE sspmap::sspmap)
