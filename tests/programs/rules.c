/*
 * usage: rules FAMILY FILE OFFSET ADDRESS SIZE BIG_ENDIAN
 *
 * Analyses a segment of code at each "ADDRESS IS_RETURN" of the input. Prints whether that follows
 * a call, then the rule if there is one: base, offset, and REGISTER=PLACE in readelf's notation.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/analyse/analyse.h"

static const struct family {
	const char *name;
	rule_finder *analyse;
	bool (*follows_call)(const struct code *code, uint64_t address);
} families[] = {
	{ "arm", arm_analyse, arm_follows_call },
	{ "aarch64", arm64_analyse, arm64_follows_call },
	{ "mips", mips_analyse, mips_follows_call },
	{ "riscv64", riscv_analyse, riscv_follows_call },
	{ "x86_64", x86_64_analyse, x86_follows_call },
	{ "i386", i386_analyse, x86_follows_call },
};

static void answer(const struct family *family, const struct code *code, char *line)
{
	struct code_point point = { .address = strtoull(line, &line, 0) };
	struct frame_rule rule = { 0 };

	point.is_return = strtoul(line, NULL, 0);
	printf("%d", family->follows_call(code, point.address));
	if (family->analyse(code, point, &rule)) {
		printf(" %d %d", rule.base, rule.offset);
		for (uint32_t i = 0; i < rule.saved_count; i++)
			printf(rule.saved[i].saving == SAVED_AT_OFFSET ? " %d=c%+d" : " %d=r%d",
			       rule.saved[i].number, rule.saved[i].offset);
	}
	putchar('\n');
}

int main(int count, char **words)
{
	static uint8_t bytes[16 << 20];
	FILE *file = count == 7 ? fopen(words[2], "rb") : NULL;
	struct code code = { 0 };
	char line[64];

	if (!file)
		return 2;
	code.bytes = span_part((struct span){ bytes, fread(bytes, 1, sizeof(bytes), file) },
			       strtoull(words[3], NULL, 0), strtoull(words[5], NULL, 0));
	code.start = strtoull(words[4], NULL, 0);
	code.big_endian = words[6][0] == '1';
	fclose(file);
	while (fgets(line, sizeof(line), stdin))
		for (size_t i = 0; i < ARRAY_SIZE(families); i++)
			if (!strcmp(families[i].name, words[1]))
				answer(&families[i], &code, line);
	return 0;
}
