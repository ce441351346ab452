#include "cli/frame/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(failure *why, exit_code code, const char *format, ...) {
    why->code = code;
    va_list values;
    va_start(values, format);
    (void)vsnprintf(why->message, sizeof why->message, format, values);
    va_end(values);
    return false;
}

bool failure_append(failure *why, const char *format, ...) {
    size_t length = strlen(why->message);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(why->message + length, sizeof why->message - length, format, values);
    va_end(values);
    return false;
}
