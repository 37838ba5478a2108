#include "cmd/probe/arguments.h"

#include <string.h>

#include "base/text.h"
#include "dwarf/constants.h"

enum {
	ARGUMENT_NAME_LIMIT = 33, /* the kernel's, with a NUL */
	STEM_LIMIT = 21 /* leaves room for any number */
};

static bool has_string(const struct bytes *strings, const char *text)
{
	const char *other;

	for (size_t at = 0; (other = bytes_next_string(strings, &at));)
		if (!strcmp(other, text))
			return true;
	return false;
}

/* The kernel refuses a name twice, and those of its own fields, so then it gets a number. */
static void take_name(struct arguments *arguments, const char *label,
		      char name[ARGUMENT_NAME_LIMIT])
{
	static const char reserved[] = "common_type,common_flags,common_preempt_count,common_pid,"
				       "common_tgid,__probe_ip,__probe_ret_ip,__probe_func";
	int length = (int)strspn(label, NAME_CHARACTERS);

	text_format(name, ARGUMENT_NAME_LIMIT, "%.*s", length, label);
	for (uint32_t n = 2; has_string(&arguments->names, name) || list_has(reserved, name); n++)
		text_format(name, ARGUMENT_NAME_LIMIT, "%.*s_%u", MIN(length, STEM_LIMIT), label,
			    n);
	bytes_string(&arguments->names, name, 1);
}

static void add(struct arguments *arguments, const char *name, const char *fetch)
{
	const char *type = strchr(fetch, ':');

	arguments->count++;
	bytes_printf(&arguments->text, " %s%s%s", name, *name ? "=" : "", fetch);
	bytes_printf(&arguments->shape, " %s%s", name, type ? type : "");
}

/* Without a label, the kernel names an argument by its place. */
static void add_raw(struct arguments *arguments, const char *label, const char *fetch)
{
	char usual[ARGUMENT_NAME_LIMIT], name[ARGUMENT_NAME_LIMIT];

	text_format(usual, sizeof(usual), "arg%u", arguments->count + 1);
	take_name(arguments, *label ? label : usual, name);
	add(arguments, *label || strcmp(name, usual) != 0 ? name : "", fetch);
}

static void miss(struct arguments *arguments, const char *word, const char *problem)
{
	arguments->missing++;
	error_set(&arguments->problem, "%s %s", word, problem);
}

/* Without a LABEL, it goes by its last member. One that is missing keeps its name from others. */
static const char *add_variable(struct arguments *arguments, const struct site *site,
				const char *label, const char *word, bool is_parameter)
{
	char own[WORD_LIMIT], name[ARGUMENT_NAME_LIMIT], text[FETCH_LIMIT];
	size_t length = strspn(word, NAME_CHARACTERS);
	const char *problem, *last = word;
	struct variable variable;

	for (const char *at = word; *at; at++)
		if (*at == '.' || *at == '>')
			last = at + 1;
	take_name(arguments, *label ? label : last, name);
	text_format(own, sizeof(own), "%.*s", (int)length, word);
	if (!(is_parameter && site_find_parameter(site, own, &variable)) &&
	    !site_find(site, own, &variable))
		return "is no variable there";
	problem = fetch_write(site, &variable, word + length, text);
	if (!problem)
		add(arguments, name, text);
	return problem;
}

/* Parameters go by their declaration, as copies differ in their order and leave some out. */
static void add_all(struct arguments *arguments, const struct site *site, bool with_locals)
{
	struct code_scope scope = *site->scope;
	struct bytes names = { 0 };
	struct variables variables;
	struct variable variable;
	const char *name, *problem;

	scope.die = with_locals ? scope.die : scope.origin;
	for (variables_start(&variables, &scope, site->address);
	     variables_read(&variables, &variable);)
		if (!variable.in_call && (variable.is_parameter || with_locals) &&
		    (name = die_string(variable.die, AT_NAME)) && !has_string(&names, name))
			bytes_string(&names, name, 1);
	for (size_t at = 0; (name = bytes_next_string(&names, &at));)
		if ((problem = add_variable(arguments, site, "", name, !with_locals)))
			miss(arguments, name, problem);
	arguments->text.failed |= names.failed;
	bytes_free(&names);
}

static const char *add_word(struct arguments *arguments, const char *word, struct site *site,
			    const struct point *point)
{
	size_t length = strspn(word, NAME_CHARACTERS);
	const char *label = word[length] == '=' ? word : "";
	bool is_all = list_has("$params,$vars", word);

	word += *label ? length + 1 : 0;
	if (strstr(word, "$retval") && !site->is_return)
		return "needs FUNC%return";
	if (!is_all && *word && strchr("%$@+-\\", *word)) {
		add_raw(arguments, label, word);
		return NULL;
	}
	if (!point)
		return "needs the function's debug information";
	if (!site->scope)
		site_settle(site, point);
	if (!is_all)
		return add_variable(arguments, site, label, word, false);
	add_all(arguments, site, word[1] == 'v');
	return NULL;
}

void arguments_write(struct arguments *arguments, const char *words, struct site *site,
		     const struct point *point)
{
	char word[WORD_LIMIT];

	bytes_clear(&arguments->text);
	bytes_clear(&arguments->shape);
	bytes_clear(&arguments->names);
	arguments->count = arguments->missing = 0;
	arguments->is_refused = false;
	while (*(words = skip_blanks(words))) {
		const char *problem = word_next(&words, word, sizeof(word))
					      ? add_word(arguments, word, site, point)
					      : "is too long";

		if (problem) {
			miss(arguments, word, problem);
			arguments->is_refused = true;
		}
	}
	arguments->text.failed |= arguments->names.failed;
}
