/*
 * Go saves no registers for its callers, so a frame's size is all that a rule needs. The return
 * address lies just above the frame on x86, and elsewhere in its lowest word. What needs more is a
 * few functions of the runtime, known by name: their numbers differ between releases.
 */
#include <string.h>

#include "base/text.h"
#include "elf/go/go.h"

enum role {
	ROLE_PLAIN,
	ROLE_ROOT, /* what it calls runs for no goroutine */
	ROLE_FOR_GOROUTINE,
	ROLE_TO_C,
	ROLE_FROM_C, /* its frame is put on top of the goroutine that called C */
	ROLE_INJECTED, /* a signal's handler has made it look called */
	ROLE_NEW_THREAD, /* which starts in it, on a stack that has no callers */
	ROLE_BARRIER, /* tells the collector of a store */
	ROLE_HANDLER
};

static const struct {
	const char *name;
	enum role role;
} roles[] = {
	{ "mcall", ROLE_ROOT },
	{ "gcBgMarkWorker.func2", ROLE_ROOT },
	{ "systemstack", ROLE_FOR_GOROUTINE },
	{ "asmcgocall", ROLE_TO_C },
	{ "cgocallback", ROLE_FROM_C },
	{ "asyncPreempt", ROLE_INJECTED },
	{ "sigpanic", ROLE_INJECTED },
	{ "clone", ROLE_NEW_THREAD },
	{ "gcWriteBarrier", ROLE_BARRIER },
	{ "sigtramp", ROLE_HANDLER },
};

static enum role role_of(const char *name)
{
	for (size_t i = 0; starts_with(name, "runtime.") && i < ARRAY_SIZE(roles); i++)
		if (!strcmp(name + strlen("runtime."), roles[i].name))
			return roles[i].role;
	return ROLE_PLAIN;
}

static bool describe_frame(const struct arch *arch, int32_t size, struct frame_rule *rule)
{
	const struct frames *frames = arch->frames;
	int32_t pushed = frames->link == NO_REGISTER ? arch->address_size : 0;

	if (size < 0 || size > INT32_MAX / 2)
		return false;
	rule->base = frames->sp;
	rule->offset = size + pushed;
	rule->return_register = pushed ? REGISTER_PC : frames->link;
	return !rule->offset || frame_rule_save(rule, rule->return_register, SAVED_AT_OFFSET,
						pushed ? -pushed : -size);
}

/* To inject a call, the handler pushes the link register, and sets it to the interrupted address.
 */
static bool describe_injection(const struct arch *arch, struct frame_rule *rule)
{
	int32_t size = rule->offset, pushed = arch == &arch_arm64 ? 16 : arch->address_size;
	uint8_t link = arch->frames->link;

	if (link == NO_REGISTER)
		return true;
	rule->offset += pushed;
	rule->return_register = REGISTER_PC;
	return frame_rule_save(rule, link, SAVED_AT_OFFSET, -pushed) &&
	       (size ? frame_rule_save(rule, REGISTER_PC, SAVED_AT_OFFSET, -rule->offset)
		     : frame_rule_save(rule, REGISTER_PC, SAVED_IN_REGISTER, link));
}

enum go_caller go_rule(const struct go_table *table, const struct arch *arch, uint64_t address,
		       bool is_return, struct frame_rule *rule)
{
	struct go_function function;
	enum role role;

	if (!go_table_function(table, address, &function) || !function.frame_sizes)
		return GO_NOT_COVERED;
	role = role_of(function.name);
	if ((role == ROLE_HANDLER || role == ROLE_BARRIER) && arch == &arch_arm)
		return GO_ANALYSE; /* the assembler does not count the registers that it pushes */
	if (role == ROLE_ROOT ? is_return || !(function.flags & GO_WRITES_SP)
			      : role != ROLE_HANDLER && (function.flags & GO_FIRST_FRAME)) {
		rule->is_root = true;
		return GO_CALLER;
	}
	if (is_return && (role == ROLE_FOR_GOROUTINE || role == ROLE_TO_C))
		return role == ROLE_TO_C ? GO_ON_C_CALLER : GO_ON_GOROUTINE;
	if (((function.flags & GO_WRITES_SP) || role == ROLE_NEW_THREAD) &&
	    address != function.address && !(is_return && role == ROLE_FROM_C))
		return GO_ELSEWHERE;
	if (!describe_frame(arch, go_table_frame_size(table, &function, address), rule) ||
	    (role == ROLE_INJECTED && !describe_injection(arch, rule)))
		return GO_ELSEWHERE;
	rule->is_signal = role == ROLE_INJECTED || (role == ROLE_FROM_C && is_return);
	/* Assembly may move the stack pointer away from the return address. */
	rule->is_guess = (function.flags & GO_ASSEMBLY) && !rule->is_signal;
	/* C calls this one, and the table does not say where it has saved C's frame pointer. */
	if (!strcmp(function.name, "crosscall2"))
		frame_rule_save(rule, arch->frames->fp, SAVED_IN_REGISTER, NO_REGISTER);
	return rule->is_signal ? GO_RESUMED : GO_CALLER;
}
