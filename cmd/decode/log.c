/*
 * The formats differ by CPU and version, and loggers put anything before them. So a line is read as
 * words, and one rule serves them all: a register's name says what kind of address follows, and an
 * address that a symbol follows is that symbol's.
 */
#include "cmd/decode/log.h"

#include <string.h>

#include "base/text.h"
#include "report/format/serial/serial.h"

#define WORD_CHARACTERS NAME_CHARACTERS ".$"
#define PC_NAMES "RIP,EIP,IP,PC,NIP,pc,epc,sepc,nip,interrupt,Exception"
#define LINK_NAMES "LR,lr,ra"
#define EXCEPTION_ENTRIES \
	"__irq_svc,__dabt_svc,__pabt_svc,el1_irq,el1h_64_irq,el1h_64_sync,ret_from_exception"

enum {
	MAPPING_LINES = 8,
	SHORT_DIGITS = 4 /* of a segment, or of a trap's number */
};

struct scan {
	struct log *log;
	const char *line, *rest;
	struct site site; /* so far */
	bool is_bare; /* its address counts even if no symbol follows */
	bool is_user; /* the line has a mapping */
	uint32_t first_site, line_end;
};

static const char *after(const char *line, const char *mark)
{
	const char *found = strstr(line, mark);

	return found ? found + strlen(mark) : NULL;
}

static const char *keep(struct log *log, const char *text, size_t length)
{
	const char *copy = arena_copy(&log->arena, text, length);

	log->failed |= !copy;
	return copy;
}

/* Leaves ID alone unless TEXT starts with one. */
static void read_build_id(const char *text, struct build_id *id)
{
	if (strspn(text, "0123456789abcdef") != BUILD_ID_TEXT - 1)
		return;
	for (id->size = 0; id->size < BUILD_ID_LIMIT; text += 2) {
		const char *pair = (const char[]){ text[0], text[1], '\0' };
		uint64_t byte;

		scan_hex(&pair, &byte);
		id->bytes[id->size++] = (uint8_t)byte;
	}
}

/* It will be part of a path. */
static void set_release(struct boot *boot, const char *text)
{
	text_format(boot->release, sizeof(boot->release), "%.*s", (int)strcspn(text, " /"), text);
}

/* "Linux version 6.1.0 (who@where) ...", or "... Not tainted 6.1.0 #1 ID" in a report. */
static void read_version(struct boot *boot, const char *line)
{
	const char *text = after(line, "Linux version "), *number;

	if (text && starts_with(text + strcspn(text, " "), " (")) {
		text_format(boot->banner, sizeof(boot->banner), "%s",
			    strstr(line, "Linux version "));
		set_release(boot, text);
	} else if ((text = after(line, "ainted")) && (number = strstr(text, " #"))) {
		const char *release = number;

		while (release > text && !strchr(" (", release[-1]))
			release--;
		set_release(boot, release);
		text_format(boot->number, sizeof(boot->number), " %.*s",
			    (int)strcspn(number + 1, " )"), number + 1);
		read_build_id(strrchr(number, ' ') + 1, &boot->id);
	}
}

static void read_stamp(struct boot *boot, const char *line)
{
	while ((line = strchr(line, '[')) && !is_kernel_stamp(line))
		line++;
	if (line) {
		line = skip_blanks(line + 1);
		scan_decimal(&line, &boot->seconds);
	}
}

static bool differ(const char *known, const char *text)
{
	return *known && *text && strcmp(known, text) != 0;
}

bool log_starts_boot(const struct log *log, const char *line)
{
	const struct boot *boot = &log->boot;
	struct boot next = { .seconds = boot->seconds };

	read_version(&next, line);
	read_stamp(&next, line);
	/* Two CPUs' messages can be a little out of order. */
	return boot->has_ended || *next.banner || next.seconds + 1 < boot->seconds ||
	       differ(boot->release, next.release) || differ(boot->number, next.number);
}

static void read_shift(struct boot *boot, const char *line)
{
	const char *text = after(line, "Kernel Offset: ");
	uint64_t shift = 0;

	if (text || (text = after(line, "Kernel relocated by "))) {
		if (!starts_with(text, "disabled") &&
		    (!scan_hex(&text, &shift) || shift % SHIFT_UNIT))
			return;
		/* A panic ends with this line. */
		boot->has_ended = boot->has_trace;
	} else if (!(text = after(line, "Kernel command line:")) || !strstr(text, " nokaslr")) {
		return;
	}
	boot->shift = shift;
	boot->knows_shift = true;
}

static bool read_mapping(struct log *log, const char *line)
{
	const char *name = after(line, " in "), *open = name ? strchr(name, '[') : NULL, *text;
	struct log_mapping mapping = { 0 };

	if (!open)
		return false;
	text = open + 1;
	scan_hex(&text, &mapping.start);
	if (skip_prefix(&text, ",")) {
		mapping.pc_offset = mapping.start;
		scan_hex(&text, &mapping.start);
	}
	if (!skip_prefix(&text, "+") || !scan_hex(&text, &mapping.size) || *text != ']')
		return false;
	/* The words before it may have an "in" of their own. */
	while ((text = after(name, " in ")) && text < open)
		name = text;
	mapping.name = keep(log, name, (size_t)(open - name));
	log->mapping = mapping;
	log->mapping_lines = MAPPING_LINES;
	log->report++;
	return true;
}

/* Adds the site if it is one, and begins the next. */
static void end_site(struct scan *scan)
{
	struct log *log = scan->log;
	struct site *site = &scan->site;

	if (site->symbol || scan->is_bare) {
		if (!site->symbol && log->mapping_lines && site->is_register &&
		    site->address - log->mapping.start < log->mapping.size)
			site->mapping = log->mapping;
		if (site->kind == ADDRESS_FRAME) {
			if (log->after_exception)
				site->kind = ADDRESS_EXACT;
			log->after_exception =
				site->symbol && list_has(EXCEPTION_ENTRIES, site->symbol);
			log->at_first_frame = false;
		}
		site->line_end = scan->line_end;
		site->report = log->report;
		log->boot.has_trace = true;
		log->failed |= !array_append(&log->sites, site, 1, sizeof(*site));
	}
	*site = (struct site){ .kind = ADDRESS_FRAME };
	scan->is_bare = false;
}

/* x86 prints any pointer on the stack as if it were a return address, but with a doubt. */
static bool is_next_functions_start(const struct scan *scan, const char *name)
{
	const struct site *site = &scan->site;

	return site->offset == site->size && !site->module && name - scan->line >= 2 &&
	       starts_with(name - 2, "? ");
}

/* Reads what follows a NAME: "+0x1c/0x80 [module ID] (P)". False if it is no symbol's. */
static bool take_symbol(struct scan *scan, const char *name)
{
	struct log *log = scan->log;
	struct site *site = &scan->site;
	const char *text = scan->rest;

	if (!skip_prefix(&text, "+0x") || !scan_hex(&text, &site->offset) ||
	    !skip_prefix(&text, "/0x") || !scan_hex(&text, &site->size))
		return false;
	site->symbol = keep(log, name, (size_t)(scan->rest - name));
	skip_prefix(&text, "()");
	if (skip_prefix(&text, " [") && !strchr(" <", *text) && !is_kernel_stamp(text - 1)) {
		size_t length = strcspn(text, " ]");

		site->module = keep(log, text, length);
		read_build_id(skip_blanks(text + length), &site->module_id);
		text += strcspn(text, "]");
		skip_prefix(&text, "]");
	}
	scan->rest = text;
	/*
	 * A call that never returns may end a function, and the kernel then names the next. But a
	 * function's start is also printed as a pointer, or planted as a return address.
	 */
	if (starts_with(text, " (P)"))
		site->kind = ADDRESS_EXACT;
	else if (site->kind != ADDRESS_EXACT && !site->offset)
		site->kind = site->is_register || (log->in_trace && !log->at_first_frame)
				     ? ADDRESS_UNSURE
				     : ADDRESS_EXACT;
	else if (strstr(scan->line, "WARNING:") || is_next_functions_start(scan, name))
		site->kind = ADDRESS_UNSURE;
	/* Prose goes on after a pointer: "initcall f+0x0/0x20 returned 0". */
	if (!site->offset && !site->is_register && *text == ' ' && text[1] >= '@')
		site->symbol = NULL;
	end_site(scan);
	return true;
}

/* A trace's line has nothing else in it but a logger's prefix, a doubt or a remark. */
static bool stands_alone(const struct scan *scan, const char *word)
{
	while (word > scan->line && word[-1] == ' ')
		word--;
	return (word == scan->line || strchr("]?>;", word[-1]) ||
		(word - scan->line > 1 && starts_with(word - 2, "l:"))) &&
	       (!*scan->rest || starts_with(scan->rest, " ("));
}

/* False if WORD is no number. */
static bool take_number(struct scan *scan, const char *word)
{
	const char *digits = word, *end = word;
	bool has_base = skip_prefix(&digits, "0x");
	size_t count = (size_t)(scan->rest - digits);
	uint64_t value;

	if (!scan_hex(&end, &value) || end != scan->rest)
		return false;
	if (count != 8 && count != 16 && !(scan->is_user && scan->site.is_register))
		return count <= SHORT_DIGITS;
	if (scan->is_bare && value != scan->site.address)
		end_site(scan);
	scan->site.address = value;
	scan->is_bare |= scan->site.is_register || starts_with(end, ">]") ||
			 (has_base && scan->log->in_trace && stands_alone(scan, word));
	return true;
}

static void take_word(struct scan *scan, const char *start)
{
	char word[16];
	bool is_pc;

	text_format(word, sizeof(word), "%.*s", (int)(scan->rest - start), start);
	if (list_has("is,at", word))
		return;
	end_site(scan);
	/* On ARM, what comes before it is the line above's address, or a function's start. */
	if (!strcmp(word, "from") &&
	    (starts_with(scan->rest, " [<") || strstr(scan->rest, "+0x"))) {
		scan->log->sites.count = scan->first_site;
		scan->log->in_trace = true;
		scan->log->at_first_frame = false;
	}
	/* ARM has an ip too, which is no pc. */
	is_pc = list_has(PC_NAMES, word) || (scan->is_user && !strcmp(word, "ip"));
	scan->site.is_register = is_pc || list_has(LINK_NAMES, word);
	if (scan->site.is_register)
		scan->site.kind = is_pc ? ADDRESS_EXACT : ADDRESS_RETURN;
}

/* Gives the instructions that follow a segfault to its pc. */
static void read_code(struct log *log, const char *line)
{
	const char *text = after(line, "ode: ");
	struct site *site = log->sites.items;

	if (!text || !strchr(text, '<') || !log->mapping_lines)
		return;
	for (uint32_t i = log->sites.count; i-- && site[i].report == log->report;)
		if (site[i].mapping.name && site[i].kind == ADDRESS_EXACT && !site[i].code)
			site[i].code = keep(log, text, strlen(text));
}

void log_read_line(struct log *log, const char *line, uint32_t line_end)
{
	struct scan scan = { log,
			     line,
			     line,
			     .site.kind = ADDRESS_FRAME,
			     .first_site = log->sites.count,
			     .line_end = line_end };

	read_version(&log->boot, line);
	read_stamp(&log->boot, line);
	read_shift(&log->boot, line);
	read_code(log, line);
	log->mapping_lines -= log->mapping_lines != 0;
	scan.is_user = read_mapping(log, line);
	if (strstr(line, "all Trace:") || strstr(line, "all trace:")) {
		log->in_trace = log->at_first_frame = true;
		log->after_exception = false;
	} else if (strstr(line, "---[ ")) {
		log->in_trace = log->after_exception = false;
		log->report++;
	}
	while (*(scan.rest += strcspn(scan.rest, WORD_CHARACTERS))) {
		const char *word = scan.rest;

		scan.rest += strspn(word, WORD_CHARACTERS);
		if (!take_symbol(&scan, word) && !take_number(&scan, word))
			take_word(&scan, word);
	}
	end_site(&scan);
}

void log_clear(struct log *log)
{
	array_free(&log->sites);
	arena_free(&log->arena);
	log->mapping_lines = 0;
}
