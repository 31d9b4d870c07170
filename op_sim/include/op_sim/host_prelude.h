// Included ahead of an operator's host sources. CANN gives those no public logger, so they print; the host model
// keeps what they print for the error that the user sees.
#pragma once

#include <stdio.h>

#include <cstdio>
#include <string>

int OpSimFprintf(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
int OpSimPrintf(const char *format, ...) __attribute__((format(printf, 1, 2)));

namespace std {
using ::OpSimFprintf;
using ::OpSimPrintf;
}  // namespace std

#undef fprintf
#undef printf
#define fprintf(...) OpSimFprintf(__VA_ARGS__)
#define printf(...) OpSimPrintf(__VA_ARGS__)
