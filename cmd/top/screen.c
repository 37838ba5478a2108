#include "cmd/top/screen.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/terminal.h"

#define CLEAR "\033[H\033[J"
#define CLEAR_TO_LINE_END "\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum {
	REDRAW_KEY = 'L' - '@'
};

/* True if the size has changed. */
static bool take_size(struct screen *screen)
{
	uint32_t rows = screen->rows, columns = screen->columns;
	struct terminal_size size = terminal_size();

	screen->rows = size.rows;
	screen->columns = size.columns;
	return rows != screen->rows || columns != screen->columns;
}

static void clear(struct screen *screen)
{
	out_string(&screen->out, WRAP_OFF CLEAR);
	bytes_clear(&screen->shown);
}

void screen_open(struct screen *screen)
{
	struct sigaction ending;
	struct termios keys;

	sigaction(SIGTERM, NULL, &ending);
	sigaction(SIGQUIT, &ending, NULL);
	*screen = (struct screen){ 0 };
	out_init(&screen->out, STDOUT_FILENO);
	/* In the background, touching the terminal's settings would stop us. */
	screen->reads_keys = !tcgetattr(STDIN_FILENO, &screen->saved) &&
			     (tcgetpgrp(STDIN_FILENO) < 0 || tcgetpgrp(STDIN_FILENO) == getpgrp());
	keys = screen->saved;
	keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	/* That would take us away without the terminal being put back. */
	keys.c_cc[VSUSP] = _POSIX_VDISABLE;
	keys.c_cc[VMIN] = keys.c_cc[VTIME] = 0;
	if (screen->reads_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	take_size(screen);
	/* What is there, such as a warning of ours, stays in the terminal's history. */
	out_repeat(&screen->out, '\n', screen->rows);
	clear(screen);
}

static uint32_t count_lines(const struct bytes *text)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < text->array.count; i++)
		count += ((const char *)text->array.items)[i] == '\n';
	return count;
}

void screen_close(struct screen *screen)
{
	out_printf(&screen->out, WRAP_ON "\033[%u;1H\n",
		   MIN(count_lines(&screen->shown), screen->rows));
	out_flush(&screen->out);
	if (screen->reads_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &screen->saved);
	bytes_free(&screen->text);
	bytes_free(&screen->shown);
}

/* The next line, cut to COLUMNS characters. */
static struct span read_line(struct reader *in, uint32_t columns)
{
	size_t start = in->position, end = start;

	for (uint8_t c; reader_left(in) && (c = read_u8(in)) != '\n';)
		if ((c & 0xc0) == 0x80 ? end + 1 == in->position : columns && columns--)
			end = in->position;
	return span_part((struct span){ in->data, in->size }, start, end - start);
}

static bool is_ascii(struct span line)
{
	for (size_t i = 0; i < line.size; i++)
		if (line.data[i] >= 0x80)
			return false;
	return true;
}

/* Only in ASCII is each byte known to be one column. */
static void update_line(struct screen *screen, uint32_t row, struct span old, struct span now)
{
	bool is_plain = is_ascii(old) && is_ascii(now);
	size_t first = 0, end = now.size;

	while (first < MIN(old.size, now.size) && old.data[first] == now.data[first])
		first++;
	if (first == old.size && first == now.size)
		return;
	while (is_plain && old.size == now.size && old.data[end - 1] == now.data[end - 1])
		end--;
	first = is_plain ? first : 0;
	out_printf(&screen->out, "\033[%u;%uH", row, (uint32_t)first + 1);
	if (!is_plain || now.size < old.size)
		out_string(&screen->out, CLEAR_TO_LINE_END);
	if (end > first)
		out_bytes(&screen->out, now.data + first, end - first);
}

void screen_update(struct screen *screen)
{
	struct reader old = reader_of(bytes_span(&screen->shown), false);
	struct reader now = reader_of(bytes_span(&screen->text), false);

	for (uint32_t row = 1; row <= screen->rows; row++)
		update_line(screen, row, read_line(&old, screen->columns),
			    read_line(&now, screen->columns));
	bytes_clear(&screen->shown);
	bytes_add(&screen->shown, screen->text.array.items, screen->text.array.count);
	out_flush(&screen->out);
}

bool screen_poll(struct screen *screen)
{
	char keys[32] = "";

	if (screen->reads_keys && read(STDIN_FILENO, keys, sizeof(keys) - 1) < 0)
		screen->reads_keys = false;
	if (take_size(screen) || strchr(keys, REDRAW_KEY)) {
		clear(screen);
		screen_update(screen);
	}
	return !strpbrk(keys, "qQ") && !screen->out.error;
}
