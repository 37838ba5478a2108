#include "arch/arch.h"

#include <string.h>

#include "base/text.h"

static const struct arch unknown = { 0 };

/* A name that starts with another comes first. */
static const struct {
	const char *prefix;
	const struct arch *arch;
} families[] = {
	{ "x86_64", &arch_x86_64 },   { "ia64", &unknown },	{ "i", &arch_i386 },
	{ "aarch64", &arch_arm64 },   { "arm64", &arch_arm64 }, { "arm", &arch_arm },
	{ "riscv64", &arch_riscv64 }, { "mips", &arch_mips },	{ "ppc64", &unknown },
	{ "ppc", &arch_powerpc },
};

const struct arch *arch_of_machine(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].arch->machine == machine)
			return families[i].arch;
	return &unknown;
}

const struct arch *arch_of_name(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(families); i++)
		if (starts_with(name, families[i].prefix))
			return families[i].arch;
	return &unknown;
}

bool arch_register(const struct arch *arch, uint64_t number, char name[REGISTER_NAME_LIMIT])
{
	for (const char *list = arch->registers;
	     list && list_next(&list, name, REGISTER_NAME_LIMIT);) {
		char *digits = name + strcspn(name, "0123456789");
		uint64_t first = 0, last = 0;

		ranges_next(&(const char *){ digits }, &first, &last);
		if (number <= last - first)
			return !*digits || text_format(digits, 3, "%u", (uint32_t)(first + number));
		number -= last - first + 1;
	}
	return false;
}
