#include "report/view/shorten.h"

#include <string.h>

#include "base/out.h"
#include "base/text.h"

#define GAP ".."

enum {
	LONGEST_PARSED = 16 << 10 /* bytes; the time to drop scopes can grow with the square */
};

/* Each includes those before it. */
enum loss {
	LOSE_INNER_ARGUMENTS,
	LOSE_ARGUMENTS,
	LOSE_PARAMETERS
};

/* A name being put together. Its text stops at the first character that does not fit. */
struct draft {
	char *end;
	uint32_t width, columns;
};

static void add(struct draft *draft, const char *text, const char *end)
{
	while (text < end && draft->width <= draft->columns) {
		size_t length = printable_length(text);

		draft->width += length ? 1 : 4;
		for (length = MAX(length, 1); length-- && draft->width <= draft->columns;)
			*draft->end++ = *text++;
	}
	*draft->end = '\0';
}

static void add_pair(struct draft *draft, const char *pair)
{
	add(draft, pair, pair + 2);
}

/* Past a word or a character. An arrow, and the symbol of an operator, hold no brackets. */
static const char *skip_token(const char *at)
{
	static const char symbols[][4] = { "<=>", "<<", ">>", "->", "()", "<", ">" };
	size_t word = strspn(at, NAME_CHARACTERS);

	if (word == strlen("operator") && skip_prefix(&at, "operator")) {
		for (size_t i = 0; i < ARRAY_SIZE(symbols) && !skip_prefix(&at, symbols[i]);)
			i++;
		return at;
	}
	return at + (word ? word : starts_with(at, "->") ? 2 : MAX(printable_length(at), 1));
}

/* Past the bracket that closes the one AT. Within parentheses, '<' and '>' may be comparisons. */
static const char *skip_group(const char *at)
{
	uint32_t angles = 0, parentheses = 0;

	do {
		if (*at == '(')
			parentheses++;
		else if (parentheses)
			parentheses -= *at == ')';
		else if (*at == '<')
			angles++;
		else
			angles -= *at == '>';
		at = skip_token(at);
	} while (*at && (angles || parentheses));
	return at;
}

/* Not so "(anonymous namespace)", Rust's "<T as Trait>" and "<impl T>", or Go's ".(*T)". */
static bool opens_list(const char *name, const char *at)
{
	return (*at == '<' || *at == '(') && at > name && !strchr(".<", at[-1]) &&
	       !starts_with(at, "<impl ") && !starts_with(at, "(anonymous ");
}

/* False if NAME is too wide even with that LOSS. */
static bool add_name(struct draft *draft, const char *name, enum loss loss)
{
	const char *kept_until = name;

	for (const char *at = name, *end; *at && draft->width <= draft->columns; at = end) {
		bool goes = opens_list(name, at) && (*at == '<' || loss == LOSE_PARAMETERS);

		if (goes && loss == LOSE_INNER_ARGUMENTS && at >= kept_until) {
			kept_until = skip_group(at);
			goes = false;
		}
		end = goes ? skip_group(at) : skip_token(at);
		if (goes)
			add_pair(draft, *at == '<' ? "<>" : "()");
		else
			add(draft, at, end);
	}
	return draft->width <= draft->columns;
}

/*
 * What follows NAME's outermost scope, a part of a Go package's path, or the return type that a
 * template has. NULL if only its own name is left.
 */
static const char *skip_scope(const char *name)
{
	bool has_list = false, has_blank = false;

	/* The type in "operator std::string" is part of the own name. */
	for (const char *at = name; *at && !starts_with(at, "operator ");) {
		if (starts_with(at, "::") && at[2] && (at[2] != '<' || starts_with(at, "::<impl ")))
			return at + 2;
		if (*at == '/' && at[1] && !has_blank)
			return at + 1;
		if (*at == ' ' && !has_list && strspn(at + 1, NAME_CHARACTERS) && strstr(at, ">("))
			return at + 1;
		has_blank |= *at == ' ';
		has_list |= *at == '(';
		at = opens_list(name, at) ? skip_group(at) : skip_token(at);
	}
	return NULL;
}

/* NULL if TEXT fits. Otherwise, the part of NAME that is its own. */
static const char *fit(const char *name, uint32_t columns, char *text)
{
	for (enum loss loss = 0; loss <= LOSE_PARAMETERS; loss++)
		if (add_name(&(struct draft){ text, 0, columns }, name, loss))
			return NULL;
	for (const char *rest; (rest = skip_scope(name)); name = rest) {
		struct draft draft = { text, 0, columns };

		add_pair(&draft, GAP);
		if (add_name(&draft, rest, LOSE_PARAMETERS))
			return NULL;
	}
	return name;
}

/* The own name may take up to WIDEST columns. */
static const char *narrow(const char *name, uint32_t columns, uint32_t widest, char *text)
{
	struct draft draft = { text, 0, MIN(widest, SHORT_NAME_COLUMNS) };
	const char *own;

	if (name_width(name) <= columns)
		return name;
	own = strlen(name) > LONGEST_PARSED ? name
					    : fit(name, MIN(columns, SHORT_NAME_COLUMNS), text);
	if (!own || add_name(&draft, own, LOSE_PARAMETERS))
		return text;
	widest = draft.columns;
	draft = (struct draft){ text, 0, widest - MIN(widest, strlen(GAP)) };
	add_name(&draft, own, LOSE_PARAMETERS);
	add_pair(&(struct draft){ draft.end, draft.columns, widest }, GAP);
	return text;
}

const char *shorten(const char *name, uint32_t columns, char text[SHORT_NAME_SIZE])
{
	return narrow(name, columns, columns, text);
}

const char *shorten_scopes(const char *name, uint32_t columns, char text[SHORT_NAME_SIZE])
{
	return narrow(name, columns, SHORT_NAME_COLUMNS, text);
}
