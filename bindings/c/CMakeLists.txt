# The examples, against the library that find_package finds.
cmake_minimum_required(VERSION 3.16)
project(tracer_examples C)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

find_package(tracer 0.1 REQUIRED)
find_package(Threads REQUIRED)

foreach(example publish subscribe loan pull request reply driven)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE tracer::tracer Threads::Threads)
endforeach()
