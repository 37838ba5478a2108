#include "cmd/common/options.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/text.h"
#include "cmd/common/near.h"
#include "cmd/common/output.h"

/* Over a century, and so as good as any longer time, yet sums of a few do not overflow. */
#define LONGEST_TIME BIT(62)

enum {
	FLAG_LIMIT = 64,
	SEPARATOR_LIMIT = 8,
	FIRST_LONG = 256,
	LIST_SPACE = 16 << 10
};

/* The tables in the form that getopt_long() takes. */
struct known_flags {
	const struct flag *flags[FLAG_LIMIT];
	void *fields[FLAG_LIMIT];
	struct option longs[FLAG_LIMIT + 1];
	char letters[3 * FLAG_LIMIT];
	uint32_t count, long_count;
};

void usage_error(const struct command *command, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	warn("%s; see `prof %s%s--help`", text, command ? command->name : "", command ? " " : "");
	exit(STATUS_USAGE);
}

void print_and_exit(const char *const *parts)
{
	struct output output;
	struct out *out = output_begin_stdout(&output);

	while (*parts)
		out_string(out, *parts++);
	exit(output_end(&output, STATUS_DONE));
}

void print_version(void)
{
	print_and_exit((const char *const[]){ "prof " PROF_VERSION "\n", NULL });
}

static bool has_long(const struct known_flags *known, const char *name)
{
	for (uint32_t i = 0; i < known->long_count; i++)
		if (!strcmp(known->longs[i].name, name))
			return true;
	return false;
}

static void add_flag(struct known_flags *known, const struct flag *flag, void *fields)
{
	size_t used = strlen(known->letters);

	if (known->count == FLAG_LIMIT)
		usage_error(NULL, "this command has more than %d options; raise FLAG_LIMIT",
			    FLAG_LIMIT);
	if (*flag->name && !has_long(known, flag->name))
		known->longs[known->long_count++] =
			(struct option){ flag->name, MIN(flag->value, ATTACHED_VALUE), NULL,
					 FIRST_LONG + known->count };
	if (flag->letter && !strchr(known->letters, flag->letter))
		text_format(known->letters + used, sizeof(known->letters) - used, "%c%.*s",
			    flag->letter, flag->value, "::");
	known->flags[known->count] = flag;
	known->fields[known->count++] = (char *)fields + flag->offset;
}

/* WORD holds the option that getopt_long() has refused with CODE. */
static _Noreturn void refuse(const struct command *command, const struct known_flags *known,
			     int code, const char *word)
{
	char wanted[64], hint[128];
	struct near_names near = { .wanted = wanted };
	char letter[] = { '-', (char)optopt, '\0' };

	if (word[1] != '-' && optopt > 0 && optopt <= '~')
		word = letter;
	if (code == ':')
		usage_error(command, "%s needs a value", word);
	text_format(wanted, sizeof(wanted), "%.*s", (int)strcspn(word, "="), word);
	for (uint32_t i = 0; word != letter && i < known->long_count; i++) {
		text_format(hint, sizeof(hint), "--%s", known->longs[i].name);
		if (starts_with(hint, wanted))
			usage_error(command, optopt ? "%s takes no value" : "%s is ambiguous",
				    wanted);
		near_offer(&near, hint);
	}
	near_describe(&near, "", hint, sizeof(hint));
	usage_error(command, "%s has no option %s%s%s%s", command->name, word, *hint ? " (" : "",
		    hint, *hint ? ")" : "");
}

static void apply(const struct command *command, const struct known_flags *known, int code,
		  char **argv)
{
	uint32_t index = code >= FIRST_LONG ? (uint32_t)code - FIRST_LONG : 0;
	const char *text = optarg, *expected;
	char letter[] = { (char)code, '\0' };
	const struct flag *flag;

	while (code < FIRST_LONG && known->flags[index]->letter != code)
		index++;
	flag = known->flags[index];
	if (!flag->parse)
		print_and_exit(command->help);
	if (flag->value == OPTIONAL_VALUE && !text && argv[optind] && argv[optind][0] != '-')
		text = argv[optind++];
	expected = flag->parse(text, known->fields[index]);
	if (expected)
		usage_error(command, "%s%s takes %s, not '%s'", code < FIRST_LONG ? "-" : "--",
			    code < FIRST_LONG ? letter : flag->name, expected, text);
}

char **options_parse(const struct command *command, int argc, char **argv,
		     const struct flag_group *groups, enum word_order order)
{
	static const struct flag help = { .name = "help", .letter = 'h' };
	struct known_flags known = { 0 };
	int code, words = 0;

	/* With "-", getopt_long() hands over the other words in place of moving them. */
	text_format(known.letters, sizeof(known.letters), order == ANY_ORDER ? "-:" : "+:");
	add_flag(&known, &help, &known);
	for (; groups->flags; groups++)
		for (const struct flag *flag = groups->flags; flag->name; flag++)
			add_flag(&known, flag, groups->fields);
	for (const char *word; (word = argv[optind]);) {
		optarg = NULL;
		code = getopt_long(argc, argv, known.letters, known.longs, NULL);
		if (code < 0)
			break;
		if (code == 1)
			argv[words++] = optarg;
		else if (code == '?' || code == ':')
			refuse(command, &known, code, word);
		else
			apply(command, &known, code, argv);
	}
	memmove(argv + words, argv + optind, (size_t)(argc - optind + 1) * sizeof(*argv));
	return argv;
}

const char *flag_true(const char *text, void *field)
{
	(void)text;
	*(bool *)field = true;
	return NULL;
}

const char *flag_false(const char *text, void *field)
{
	(void)text;
	*(bool *)field = false;
	return NULL;
}

const char *flag_ignored(const char *text, void *field)
{
	(void)text;
	(void)field;
	return NULL;
}

const char *flag_text(const char *text, void *field)
{
	*(const char **)field = text;
	return *text ? NULL : "a value";
}

const char *flag_list(const char *text, void *field)
{
	static struct arena joined; /* lasts as long as argv does */
	const char *before = *(const char **)field;
	size_t size = before ? strlen(before) + strlen(text) + 2 : 0;
	char *list = before && *text && size < LIST_SPACE ? arena_alloc(&joined, size) : NULL;

	if (!before || !*text)
		return flag_text(text, field);
	if (!list)
		return "a shorter list";
	text_format(list, size, "%s,%s", before, text);
	return flag_text(list, field);
}

const char *flag_separator(const char *text, void *field)
{
	if (!strcmp(text, "\\t"))
		text = "\t";
	return flag_text(text, field) || strlen(text) > SEPARATOR_LIMIT ? "1 to 8 characters"
									: NULL;
}

const char *flag_ranges(const char *text, void *field)
{
	return ranges_valid(text) ? flag_list(text, field) : "numbers such as 0,2-5";
}

const char *flag_positive(const char *text, void *field)
{
	uint64_t *value = field;

	return parse_decimal(text, value) && *value && *value <= INT64_MAX
		       ? NULL
		       : "a whole number above 0";
}

const char *flag_size(const char *text, void *field)
{
	uint64_t *value = field;
	int32_t unit = scan_decimal(&text, value)
			       ? word_index("B,K,M,G,B,KB,MB,GB,B,KiB,MiB,GiB", *text ? text : "B")
			       : -1;

	if (unit < 0 || *value >> 32)
		return "a size such as 512K or 8M";
	*value <<= 10 * (unit % 4);
	return NULL;
}

const char *flag_seconds(const char *text, void *field)
{
	uint64_t *value = field;

	if (!scan_scaled(&text, NS_PER_SECOND, value) || !*value ||
	    (*text && strcmp(text, "s") != 0))
		return "seconds above 0, such as 10 or 0.5";
	*value = MIN(*value, LONGEST_TIME);
	return NULL;
}

const char *flag_milliseconds(const char *text, void *field)
{
	uint64_t *value = field;

	if (!scan_scaled(&text, NS_PER_MS, value) || *text)
		return "milliseconds, such as 500";
	*value = MIN(*value, LONGEST_TIME);
	return NULL;
}

int32_t word_index(const char *names, const char *word)
{
	char name[32];

	for (int32_t i = 0; list_next(&names, name, sizeof(name)); i++)
		if (!strcasecmp(name, word))
			return i;
	return -1;
}
