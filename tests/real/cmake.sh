# shellcheck shell=bash
# cmake configures a project, and ninja builds it.

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(greeting C)
add_library(words words.c)
add_executable(greet greet.c)
target_link_libraries(greet words)
END
echo 'const char *words = "built at " __TIME__;' >words.c
echo 'extern const char *words; int puts(const char *); int main(void) { puts(words); }' >greet.c
repeat_round_trip '^built at [0-9]' sh -c 'rm -rf out && cmake -G Ninja -B out && ninja -C out && out/greet'
