cmake_minimum_required(VERSION 3.25)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX)

option(LOCKSTEP_TESTS "Build the unit tests" OFF)
set(LOCKSTEP_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Module.cmake)

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS context json)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(Pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(Pq REQUIRED IMPORTED_TARGET libpq>=14)
pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(Sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.38)

add_subdirectory(src)
include(cmake/Install.cmake)

if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
