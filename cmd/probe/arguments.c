#include "cmd/probe/arguments.h"

#include <string.h>

#include "base/text.h"
#include "dwarf/constants.h"

/* The kernel's limit, with a NUL. */
enum {
	ARGUMENT_NAME_LIMIT = 33
};

static void add(struct arguments *arguments, const char *label, const char *fetch)
{
	const char *type = strchr(fetch, ':');
	char name[ARGUMENT_NAME_LIMIT];

	text_format(name, sizeof(name), "%.*s", (int)strspn(label, NAME_CHARACTERS), label);
	bytes_printf(&arguments->text, " %s%s%s", name, *name ? "=" : "", fetch);
	bytes_printf(&arguments->shape, " %s%s", name, type ? type : "");
}

static void miss(struct arguments *arguments, const char *word, const char *problem)
{
	arguments->missing++;
	error_set(&arguments->problem, "%s %s", word, problem);
}

/* Without a LABEL, it goes by its last member. */
static const char *add_variable(struct arguments *arguments, const struct site *site,
				const char *label, const char *word)
{
	size_t length = strspn(word, NAME_CHARACTERS);
	char text[FETCH_LIMIT];
	struct variable variable;
	const char *problem;

	text_format(text, sizeof(text), "%.*s", (int)length, word);
	if (!site_find(site, text, &variable))
		return "is no variable there";
	problem = fetch_write(site, &variable, word + length, text);
	for (const char *at = word; *at; at++)
		if (*at == '.' || *at == '>')
			word = at + 1;
	if (!problem)
		add(arguments, *label ? label : word, text);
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
		    (name = die_string(variable.die, AT_NAME)))
			bytes_string(&names, name, 1);
	for (size_t at = 0; (name = bytes_next_string(&names, &at));)
		if ((problem = add_variable(arguments, site, "", name)))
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
		add(arguments, label, word);
		return NULL;
	}
	if (!point)
		return "needs the function's debug information";
	if (!site->scope)
		site_settle(site, point);
	if (!is_all)
		return add_variable(arguments, site, label, word);
	add_all(arguments, site, word[1] == 'v');
	return NULL;
}

void arguments_write(struct arguments *arguments, const char *words, struct site *site,
		     const struct point *point)
{
	char word[2 * FETCH_LIMIT];

	bytes_clear(&arguments->text);
	bytes_clear(&arguments->shape);
	arguments->missing = 0;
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
}
