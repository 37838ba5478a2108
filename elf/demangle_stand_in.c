/* The board edition has no demanglers. It only drops a symbol's version, and a host does the rest.
 */
#include <string.h>

#include "base/text.h"
#include "elf/demangle.h"

const char *demangle(const char *name, bool parameters, char *buffer)
{
	const char *version = name + strcspn(name, "@");
	size_t length = MIN((size_t)(version - name), NAME_LIMIT - sizeof("@plt"));

	(void)parameters;
	text_format(buffer, NAME_LIMIT, "%.*s%s", (int)length, name,
		    strcmp(version, "@plt") != 0 ? "" : version);
	return buffer;
}
