#include "elf/kernel/running.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/modules.h"
#include "base/text.h"
#include "elf/kernel/kallsyms.h"

void kernel_describe_running(struct origin *origin)
{
	const char *anchor = NULL;

	origin->kernel_id = module_build_id(NULL);
	kallsyms_find_anchor(KALLSYMS_PATH, &anchor, &origin->anchor_address);
	text_format(origin->anchor, sizeof(origin->anchor), "%s", anchor ? anchor : "_text");
}

bool kernel_is_running(const struct origin *origin)
{
	struct build_id running;
	const char *anchor = origin->anchor;
	struct utsname names;
	uint64_t address;

	if (origin->live)
		return true;
	running = module_build_id(NULL);
	if (origin->kernel_id.size && running.size)
		return build_id_equal(&origin->kernel_id, &running);
	/* Without build IDs, the same release at the same address is the best evidence. */
	kallsyms_find_anchor(KALLSYMS_PATH, &anchor, &address);
	return origin->release && !uname(&names) && !strcmp(origin->release, names.release) &&
	       address == origin->anchor_address;
}
