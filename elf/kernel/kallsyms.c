#include "elf/kernel/kallsyms.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

enum {
	ANCHOR_SEARCH_LIMIT = 20000, /* text symbols; the anchors are among the first */
};

struct pass {
	struct nearest *nearest;
	struct arena *arena;
	/* Sorted symbols outdo each other until one passes an address. Only then is one copied. */
	struct candidate pending;
	uint32_t pending_slot;
	bool pending_rated; /* its spelling counts only against an alias, so is looked at late */
	char texts[2][KALLSYMS_TEXT_LIMIT];
	uint64_t text_symbols, nonzero;
	bool in_order; /* so far, as the running kernel lists its own text */
	uint64_t last_untagged; /* the highest text symbol, or end of text, of the kernel itself */
};

static bool parse_line(const char *line, struct kallsyms_entry *entry)
{
	line = skip_blanks(line);
	if (!scan_hex(&line, &entry->address) || skip_blanks(line) == line)
		return false;
	line = skip_blanks(line);
	entry->type = *line;
	if (!*line || skip_blanks(line + 1) == line + 1)
		return false;
	entry->rest = skip_blanks(line + 1);
	return *entry->rest != '\0';
}

static bool is_text(char type)
{
	return (type | 0x20) == 't' || (type | 0x20) == 'w';
}

static bool open_lines(struct lines *lines, const char *path)
{
	struct stat status;

	lines_init(lines, file_open_regular(path, 0, &status));
	return lines->fd >= 0;
}

static enum kallsyms_status status_of(uint64_t text_symbols, uint64_t nonzero)
{
	return !text_symbols ? KALLSYMS_EMPTY : !nonzero ? KALLSYMS_HIDDEN : KALLSYMS_OK;
}

enum kallsyms_status kallsyms_find_anchor(const char *path, const char **name, uint64_t *address)
{
	static const char *const usual[] = { "_text", "_stext" };
	uint64_t text_symbols = 0, nonzero = 0;
	bool found = false;
	struct lines lines;
	struct kallsyms_entry entry;

	*address = 0;
	if (!open_lines(&lines, path))
		return KALLSYMS_UNREADABLE;
	for (const char *line;
	     !found && text_symbols < ANCHOR_SEARCH_LIMIT && (line = lines_next(&lines));) {
		if (!parse_line(line, &entry))
			continue;
		for (size_t i = 0; !*name && i < ARRAY_SIZE(usual); i++)
			if (!strcmp(entry.rest, usual[i]))
				*name = usual[i];
		found = *name && !strcmp(entry.rest, *name);
		if (found)
			*address = entry.address;
		text_symbols += found || is_text(entry.type);
		nonzero += entry.address != 0;
	}
	close(lines.fd);
	return status_of(text_symbols, nonzero);
}

/* Copies "name\0tag" into TEXT. */
static void split_name(const char *rest, char *text)
{
	size_t length = 0;

	for (; (uint8_t)*rest > ' ' && length < KALLSYMS_TEXT_LIMIT - 2; rest++)
		text[length++] = *rest;
	text[length++] = '\0';
	for (rest = skip_blanks(rest); (uint8_t)*rest > ' ' && length < KALLSYMS_TEXT_LIMIT - 1;
	     rest++)
		text[length++] = *rest;
	text[length] = '\0';
}

bool kallsyms_each(const char *path, void (*see)(void *context, uint64_t address, const char *name),
		   void *context)
{
	char name[KALLSYMS_TEXT_LIMIT];
	struct lines lines;
	struct kallsyms_entry entry;

	if (!open_lines(&lines, path))
		return false;
	for (const char *line; (line = lines_next(&lines));)
		if (parse_line(line, &entry) && is_text(entry.type)) {
			split_name(entry.rest, name);
			see(context, entry.address, name);
		}
	close(lines.fd);
	return true;
}

const char *kallsyms_tag(const struct candidate *candidate)
{
	return candidate->name + strlen(candidate->name) + 1;
}

static void rate_pending(struct pass *pass)
{
	if (pass->pending.name && !pass->pending_rated)
		pass->pending.demerits += name_demerits(pass->pending.name);
	pass->pending_rated = true;
}

static void commit_pending(struct pass *pass)
{
	struct candidate *pending = &pass->pending;

	if (!pending->name)
		return;
	rate_pending(pass);
	if (*pending->name) {
		const char *tag = kallsyms_tag(pending);

		pending->name = arena_copy(pass->arena, pending->name,
					   (size_t)(tag - pending->name) + strlen(tag));
	}
	if (!pending->name || !*pending->name)
		pending->name = "";
	nearest_offer(pass->nearest, pending);
	pending->name = NULL;
}

static bool ends_text(const char *name)
{
	return name[0] == '_' && name[1] == 'e' &&
	       (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

bool kallsyms_is_code(const struct kallsyms_entry *entry)
{
	return is_text(entry->type) || ends_text(entry->rest);
}

static void consider(struct pass *pass, const struct kallsyms_entry *entry, uint32_t slot)
{
	struct candidate candidate = { .start = entry->address, .end = UINT64_MAX, .name = "" };
	char *text = pass->texts[pass->pending.name == pass->texts[0]];
	bool is_alias = entry->address == pass->pending.start ||
			entry->address == pass->nearest->last[slot].start;

	if (slot != pass->pending_slot)
		commit_pending(pass);
	pass->pending_slot = slot;
	/* The end of text counts as sized, to outdo the section markers that share its address. */
	candidate.sized = ends_text(entry->rest);
	if (candidate.sized) {
		candidate.end = 0;
	} else if (is_text(entry->type)) {
		split_name(entry->rest, text);
		candidate.name = text;
		candidate.demerits = (entry->type == 't' ? DEMERIT_LOCAL : 0) +
				     ((entry->type | 0x20) == 'w' ? DEMERIT_WEAK : 0);
	}
	if (is_alias) {
		rate_pending(pass);
		candidate.demerits += name_demerits(candidate.name);
	}
	if (candidate_beats(&candidate, &pass->nearest->last[slot]) &&
	    candidate_beats(&candidate, &pass->pending)) {
		pass->pending = candidate;
		pass->pending_rated = is_alias;
	}
}

static bool take_entry(void *context, const struct kallsyms_entry *entry)
{
	struct pass *pass = context;
	bool text = is_text(entry->type), tagged = entry->tagged;
	uint32_t slot = nearest_slot(pass->nearest, entry->address);

	/* An address outside the kernel's text may be a module's. */
	if (tagged || (ends_text(entry->rest) && slot < pass->nearest->count) ||
	    (text && !pass->text_symbols && entry->address > pass->nearest->addresses[0]))
		pass->in_order = false;
	pass->text_symbols += text;
	pass->nonzero += text && entry->address;
	if ((text || ends_text(entry->rest)) && !tagged)
		pass->last_untagged = MAX(pass->last_untagged, entry->address);
	if (slot < pass->nearest->count && entry->address &&
	    entry->address >= pass->nearest->last[slot].start)
		consider(pass, entry, slot);
	return !pass->in_order || !text || slot < pass->nearest->count;
}

/* Absolute values lie anywhere, and labels would split the function that they are in. */
static bool is_noise(const struct kallsyms_entry *entry)
{
	const char *name = entry->rest;

	return (entry->type | 0x20) == 'a' || name[0] == '$' || (name[0] == '.' && name[1] == 'L');
}

bool kallsyms_scan(const char *path, kallsyms_see *see, void *context)
{
	struct kallsyms_entry entry;
	struct lines lines;

	if (!open_lines(&lines, path))
		return false;
	for (const char *line; (line = lines_next(&lines));) {
		if (!parse_line(line, &entry) || is_noise(&entry))
			continue;
		entry.tagged = line[lines.length - 1] == ']';
		if (!see(context, &entry))
			break;
	}
	close(lines.fd);
	return true;
}

static enum kallsyms_status finish_pass(struct pass *pass)
{
	struct nearest *nearest = pass->nearest;

	commit_pending(pass);
	nearest_finish(nearest);
	/* Nothing says where the image's last symbol ends, and the end of a section is no function.
	 */
	for (uint32_t i = 0; i < nearest->count; i++) {
		struct candidate *answer = &nearest->last[i];

		if (answer->name && (ends_with(answer->name, "_text_end") ||
				     (answer->start == pass->last_untagged &&
				      nearest->addresses[i] != answer->start)))
			answer->name = NULL;
	}
	return status_of(pass->text_symbols, pass->nonzero);
}

enum kallsyms_status kallsyms_find(const char *path, struct nearest *nearest, struct arena *arena)
{
	struct pass pass = { .nearest = nearest,
			     .arena = arena,
			     .in_order = nearest->count && !strcmp(path, KALLSYMS_PATH) };

	return kallsyms_scan(path, take_entry, &pass) ? finish_pass(&pass) : KALLSYMS_UNREADABLE;
}

enum kallsyms_status kallsyms_find_in(kallsyms_source *show, const void *source,
				      struct nearest *nearest, struct arena *arena)
{
	struct pass pass = { .nearest = nearest, .arena = arena };

	show(source, nearest, take_entry, &pass);
	return finish_pass(&pass);
}
