#include "elf/demangle.h"

#include <setjmp.h>
#include <string.h>

#include "base/text.h"

/* From libiberty, whose header not every toolchain installs. */
typedef void demangle_sink(const char *text, size_t length, void *context);
int cplus_demangle_v3_callback(const char *name, int options, demangle_sink *sink, void *context);
int rust_demangle_callback(const char *name, int options, demangle_sink *sink, void *context);
enum {
	OPTION_PARAMETERS = 1 | 2,
	OPTION_NO_RECURSION_LIMIT = 1 << 18
};

/* The C++ demangler takes stack in proportion to the name, a few hundred bytes a character. */
enum {
	MANGLED_LIMIT = 4096
};

struct result {
	char *text;
	size_t length;
	jmp_buf too_long;
};

static void append(const char *text, size_t length, void *context)
{
	struct result *result = context;

	/* Back references let a short name expand without bound, and nothing else stops that. */
	if (length >= NAME_LIMIT - sizeof("@plt") - result->length)
		longjmp(result->too_long, 1);
	memcpy(result->text + result->length, text, length);
	result->length += length;
}

static bool try_demanglers(const char *mangled, bool parameters, struct result *result)
{
	if (setjmp(result->too_long))
		return false;
	if (rust_demangle_callback(mangled, 0, append, result))
		return true;
	result->length = 0;
	return cplus_demangle_v3_callback(
		mangled, OPTION_NO_RECURSION_LIMIT | (parameters ? OPTION_PARAMETERS : 0), append,
		result);
}

const char *demangle(const char *name, bool parameters, char *buffer)
{
	const char *version = name + strcspn(name, "@");
	const char *suffix = strcmp(version, "@plt") != 0 ? "" : version;
	size_t length = MIN((size_t)(version - name), NAME_LIMIT - sizeof("@plt"));
	struct result result = { .text = buffer };
	char mangled[MANGLED_LIMIT];

	if ((!starts_with(name, "_Z") && !starts_with(name, "_R")) ||
	    !text_format(mangled, sizeof(mangled), "%.*s", (int)length, name) ||
	    !try_demanglers(mangled, parameters, &result)) {
		memcpy(buffer, name, length);
		result.length = length;
	}
	text_format(buffer + result.length, sizeof("@plt"), "%s", suffix);
	return buffer;
}
