#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/out.h"
#include "base/terminal.h"

static uint32_t rows_warned;

void error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	error->shortage = SHORTAGE_NONE;
}

void error_set_shortage(struct error *error, enum shortage shortage)
{
	error_set(error, "%s", shortage_text(shortage));
	error->shortage = shortage;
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
	out_name(&out, text);
	rows_warned += ((uint32_t)out.total - 1) / terminal_size().columns + 1;
	out_char(&out, '\n');
	out_flush(&out);
}

uint32_t warned_rows(void)
{
	return isatty(STDERR_FILENO) ? rows_warned : 0;
}

void error_print(const struct error *error)
{
	shortage_tell(error->shortage);
	warn("%s", error->text);
}

bool shortage_check(struct error *error)
{
	if (shortage_met())
		error_set_shortage(error, shortage_met());
	return !shortage_met();
}

void warn_of_shortages(void)
{
	while (shortage_untold())
		warn("the result may be incomplete: %s", shortage_tell(shortage_untold()));
}
