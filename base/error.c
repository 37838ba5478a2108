#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/out.h"

/* A shortage belongs to the process, not to the part of it that met it first. */
static const char *shortage;
static bool is_untold;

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
	if (strstr(text, "`ulimit -"))
		is_untold = false;
	out_init(&out, STDERR_FILENO);
	out_string(&out, "prof: ");
	out_name(&out, text);
	out_char(&out, '\n');
	out_flush(&out);
}

int shortage_if_negative(int result)
{
	if (result < 0 && (errno == ENOMEM || errno == EMFILE || errno == ENFILE)) {
		shortage =
			errno == ENOMEM ? OUT_OF_MEMORY : "out of descriptors; raise `ulimit -n`";
		is_untold = true;
	}
	return result;
}

void *shortage_if_null(void *result)
{
	shortage_if_negative(-!result);
	return result;
}

bool shortage_check(struct error *error)
{
	return !shortage || fail(error, "%s", shortage);
}

void shortage_tell(void)
{
	if (is_untold)
		warn("the result may be incomplete: %s", shortage);
}
