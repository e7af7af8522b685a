# A project of its own, which writes a repository and runs Lockstep's contract suite on it.
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<where Lockstep is installed>
#   cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(JournalRepository LANGUAGES CXX)

find_package(Lockstep 0.1 REQUIRED COMPONENTS repository_contract)
find_package(GTest REQUIRED)

add_executable(journal_test journal_test.cpp)
target_link_libraries(journal_test PRIVATE Lockstep::repository Lockstep::repository_contract GTest::gtest_main)

enable_testing()
include(GoogleTest)
gtest_discover_tests(journal_test)
