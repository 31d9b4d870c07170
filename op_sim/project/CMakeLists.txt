# Builds a user's operator against a host model that is already compiled.
cmake_minimum_required(VERSION 3.25)
project(op_sim_project LANGUAGES CXX)

# Written by the caller. It sets OP_SIM_ARCHIVE and calls op_sim_add_operator.
include("${CMAKE_BINARY_DIR}/operator.cmake")
