#include "report/view/trail.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "elf/kernel/irq_symbols.h"

enum code_kind {
	CODE_OWN = 1,
	CODE_LIBRARY,
	CODE_KERNEL,
	CODE_INTERRUPT, /* what it interrupted did not call it */
	CODE_START,
	CODE_STALLS = 8 /* a flag */
};

/* A static program has its libraries within it, so those are also known by their names. */
#define LIBRARY_FILES "libc.so*,libc-*,libuClibc*,libpthread*,libstdc++*,libc++*,libgcc_s*,ld-*"
#define LIBRARY_NAMES                                                                      \
	"__*,_IO_*,_int_*,pthread_*,sem_*,std::*,core::*,alloc::*,runtime.*,_ZSt*,_ZNSt*," \
	"_ZNKSt*,read,write,sleep,usleep,nanosleep,poll,select,epoll_wait,ioctl,malloc,free"
#define START_NAMES "_start,*libc_start_*,start_thread,thread_start,ret_from_fork*"
#define STALL_NAMES "*[!bcn]lock*,*rwsem*,*wait_bit*,*wait_on_*,*bio_wait,*fsync*"

static bool matches_any(const char *patterns, const char *name)
{
	char pattern[16];

	while (list_next(&patterns, pattern, sizeof(pattern)))
		if (glob_matches(pattern, name))
			return true;
	return false;
}

static uint8_t classify(const struct profile *profile, struct label label)
{
	const char *name = label_name(profile, label);
	uint32_t flags = label_flags(profile, label);
	uint8_t stalls = matches_any(STALL_NAMES, name) ? CODE_STALLS : 0;
	enum kernel_context where = kernel_context_of(name);

	if ((flags & FUNCTION_MARKER) || matches_any(START_NAMES, name))
		return CODE_START;
	if (flags & FUNCTION_KERNEL)
		return where == IN_IRQ || where == IN_SOFTIRQ ||
				       list_has("[softirq],[interrupts]", name)
			       ? CODE_INTERRUPT
			       : CODE_KERNEL | stalls;
	if (matches_any(LIBRARY_FILES, label_object(profile, label)) ||
	    matches_any(LIBRARY_NAMES, name))
		return CODE_LIBRARY | stalls;
	return CODE_OWN;
}

static enum code_kind kind_of(const struct trails *trails, struct step step)
{
	uint8_t *kind = &trails->kinds[step.location];

	if (!*kind)
		*kind = classify(trails->profile, label_of_function(trails->profile, step));
	return *kind & ~CODE_STALLS;
}

bool trails_init(struct trails *trails, const struct profile *profile)
{
	*trails = (struct trails){ profile, calloc(profile->locations.count, 1) };
	return trails->kinds != NULL;
}

void trails_free(struct trails *trails)
{
	free(trails->kinds);
}

/* How many steps lie within the start-up code, or within an interrupt. */
static uint32_t telling_depth(const struct trails *trails, const struct step *steps, uint32_t depth)
{
	for (uint32_t i = 0; i < depth; i++) {
		if (kind_of(trails, steps[i]) == CODE_INTERRUPT)
			return i + 1;
		if (i && kind_of(trails, steps[i]) == CODE_START)
			return i;
	}
	/* What calls the C library from the very root is _start, even if it is stripped. */
	return depth - (depth > 2 && kind_of(trails, steps[depth - 2]) == CODE_LIBRARY &&
			!*label_name(trails->profile,
				     label_of_function(trails->profile, steps[depth - 1])));
}

static void extend(struct trail *trail, struct label label)
{
	if (trail->length < TRAIL_LIMIT &&
	    (!trail->length ||
	     memcmp(&trail->labels[trail->length - 1], &label, sizeof(label)) != 0))
		trail->labels[trail->length++] = label;
}

struct trail trail_of(const struct trails *trails, const struct count *count)
{
	const struct profile *profile = trails->profile;
	struct step steps[STEP_LIMIT];
	uint32_t context, whole = profile_steps(profile, count, steps, &context);
	uint32_t depth = telling_depth(trails, steps, whole), own = 0;
	enum code_kind last = kind_of(trails, steps[depth - 1]);
	struct trail trail = { .context = profile_context(profile, context) };

	for (; own < depth && kind_of(trails, steps[own]) != CODE_OWN; own++)
		trail.is_stalled |= trails->kinds[steps[own].location] & CODE_STALLS;
	for (uint32_t i = 0; i < depth; i++) {
		struct label label = label_of_function(profile, steps[i]);
		enum code_kind kind = kind_of(trails, steps[i]);

		if (i == own)
			trail.own = trail.length;
		if (kind == CODE_OWN && steps[whole - 1].location >= MARKER_COUNT)
			trail.root = label;
		/* Without any code of the program's, the outermost kind of code has to tell. */
		if (!i || kind == CODE_OWN ||
		    (own == depth ? kind == last || last != CODE_LIBRARY
				  : kind == CODE_LIBRARY && i + 1 == own))
			extend(&trail, label);
	}
	trail.is_idle = last != CODE_INTERRUPT &&
			profile_event(profile, trail.context->event)->idle &&
			starts_with(profile_string(profile, trail.context->comm), "swapper");
	return trail;
}
