/* The board edition unpacks no whole files: compressed modules and MiniDebugInfo wait for a host.
 */
#include "base/unpack.h"

enum unpack_status unpack(struct span packed, uint8_t **data, size_t *size)
{
	*data = NULL;
	*size = 0;
	return span_starts_with(packed, "\3757zXZ") || span_starts_with(packed, "\x1f\x8b") ||
			       span_starts_with(packed, "\x28\xb5\x2f\xfd")
		       ? UNPACK_LEFT_OUT
		       : UNPACK_NOT_PACKED;
}

const char *unpack_explain(enum unpack_status status)
{
	(void)status;
	return "it is compressed, and this edition cannot unpack it; capture with --serial or "
	       "`prof record`, and run `prof report --symfs DIR` on a host";
}
