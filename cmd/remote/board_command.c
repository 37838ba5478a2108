#include "cmd/remote/board_command.h"

#include <string.h>

#include "base/text.h"
#include "cmd/common/capture.h"
#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"

#define OTHER_COMMANDS \
	"check,stat,record,script,annotate,diff,probe,addr2line,decode,--version,--help"

/* What is known of the board's options. The board judges them, as it may be of another release. */
struct board_options {
	char **end; /* the first word that is not known to be one */
	const char *keys; /* of its -s, or NULL */
	bool has_stacks, has_waits;
};

/* By LETTER, or if that is 0 by the first LENGTH characters of NAME. */
static const struct flag *find_flag(char letter, const char *name, size_t length)
{
	static const struct flag own_flags[] = {
		{ .name = "interval", .value = VALUE }, { .name = "above", .value = VALUE },
		{ .name = "keep", .value = VALUE },	{ .name = "latency", .value = NO_VALUE },
		{ .name = "crash", .value = NO_VALUE }, { 0 },
	};
	static const struct flag *const tables[] = {
		own_flags,    target_flags, sampling_flags, view_flags,
		filter_flags, path_flags,   memory_flags,   profile_input_flags,
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct flag *flag = tables[i]; flag->name; flag++)
			if (letter ? flag->letter == letter
				   : length && strlen(flag->name) == length &&
					     !strncmp(flag->name, name, length))
				return flag;
	return NULL;
}

static const struct flag *note_flag(struct board_options *options, const struct flag *flag)
{
	options->has_stacks |=
		flag && (flag->letter == 'g' || list_has("call-graph,off-cpu,latency", flag->name));
	options->has_waits |= flag && !strcmp(flag->name, "off-cpu");
	return flag;
}

/* The option that WORD ends with, or NULL. *VALUE is what the word holds for it, or NULL. */
static const struct flag *read_option(struct board_options *options, const char *word,
				      const char **value)
{
	const struct flag *flag = NULL;

	if (skip_prefix(&word, "--")) {
		size_t length = strcspn(word, "=");

		*value = word[length] ? word + length + 1 : NULL;
		return note_flag(options, find_flag(0, word, length));
	}
	if (!skip_prefix(&word, "-"))
		return NULL;
	while (*word && (flag = note_flag(options, find_flag(*word++, NULL, 0))) &&
	       flag->value == NO_VALUE)
		;
	*value = *word ? word : NULL;
	return flag;
}

static struct board_options read_options(char **words)
{
	struct board_options options = { .end = words };
	const struct flag *flag;
	const char *value;

	while (*words && (flag = read_option(&options, *words++, &value))) {
		if (flag->value == VALUE && !value && !(value = *words++))
			break;
		if (flag->letter == 's')
			options.keys = value;
		options.end = words;
	}
	return options;
}

/* A frame has threads, CPUs, contexts and the pids of small processes only if they were asked for.
 */
static bool add_keys(char *text, const struct board_options *options, const struct view *view)
{
	bool by_thread = view->tids || (view->summary && options->has_waits);
	uint32_t wanted = view->keys.set | (view->pids ? BIT(KEY_PID) : 0) |
			  (by_thread ? BIT(KEY_TID) : 0) | (view->cpus ? BIT(KEY_CPU) : 0);
	char list[COMMAND_LIMIT];

	wanted &= BIT(KEY_PID) | BIT(KEY_TID) | BIT(KEY_CPU) | BIT(KEY_CONTEXT);
	text_format(list, sizeof(list), "%s", options->keys ? options->keys : "sym");
	for (uint32_t key = 0; key < key_count; key++)
		if (wanted & BIT(key))
			text_format(list + strlen(list), sizeof(list) - strlen(list), ",%s",
				    key_table[key].name);
	return !wanted || (shell_quote(text, "-s") && shell_quote(text, list));
}

/* Those from WORDS up to END or a NULL. */
static bool add_words(char *text, char **words, char **end)
{
	while (words != end && *words)
		if (!shell_quote(text, *words++))
			return false;
	return true;
}

bool board_command_compose(struct board_command *command, const char *path, char **words,
			   const struct view *view)
{
	const char *name = word_index("run,report,stacks", *words) >= 0 ? *words++ : NULL;
	struct board_options options;
	char *text = command->text;

	*command = (struct board_command){ .is_talkative = true };
	if (!name && word_index(OTHER_COMMANDS, *words) >= 0)
		return shell_quote(text, path) && add_words(text, words, NULL);
	name = name ? name : "run";
	options = read_options(words);
	command->gives_frame = true;
	command->is_talkative = *options.end != NULL;
	command->lacks_stacks =
		!strcmp(name, "run") && !options.has_stacks &&
		!(*options.end && glob_matches("-?*", *options.end) && strcmp(*options.end, "--"));
	return shell_quote(text, path) && shell_quote(text, name) &&
	       shell_quote(text, "--serial") && add_words(text, words, options.end) &&
	       (!strcmp(name, "stacks") || add_keys(text, &options, view)) &&
	       add_words(text, options.end, NULL);
}
