#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/out.h"

void error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
}

void warn(const char *format, ...)
{
	char text[1024];
	va_list arguments;
	struct out out;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	out_init(&out, STDERR_FILENO);
	out_string(&out, "prof: ");
	out_name(&out, text, "");
	out_char(&out, '\n');
	out_flush(&out);
}
