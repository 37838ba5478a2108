/* The three sources of a frame's rule. Each rule that is found is applied to a stack. */
#include <elf.h>
#include <stdlib.h>

#include "arch/analyse/sweep.h"
#include "arch/exidx.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/cursor.h"

enum {
	PART_TABLE, /* .eh_frame or .debug_frame, .ARM.extab, or the code */
	PART_INDEX, /* .eh_frame_hdr or .ARM.exidx */
	PART_STACK,
	POINT_COUNT = 6,
	STACK_START = 0x7000
};

enum choice {
	BIG_ENDIAN_DATA = 1,
	RETURNING = 2,
	DEBUG_FRAME_FORM = 4
};

struct setting {
	const struct arch *arch;
	uint8_t choices;
	uint64_t table, index; /* the addresses of the parts */
	uint64_t address; /* the first to ask for */
	uint16_t step;
};

static struct setting read_setting(struct reader *head)
{
	const struct arch *arch = arch_of_machine(read_u8(head));
	struct setting setting = { arch->frames ? arch : &arch_x86_64, read_u8(head) };

	setting.table = read_u64(head);
	setting.index = read_u64(head);
	setting.address = read_u64(head);
	setting.step = read_u16(head);
	return setting;
}

static struct reader reader_for(const struct setting *setting, struct span bytes)
{
	struct reader in = reader_of(bytes, setting->choices & BIG_ENDIAN_DATA);

	in.address_size = setting->arch->address_size;
	return in;
}

static void apply(const struct setting *setting, const struct frame_rule *rule,
		  const struct tables *tables, struct span stack)
{
	struct user_state state = { .big_endian = setting->choices & BIG_ENDIAN_DATA,
				    .stack = stack };
	struct cursor cursor = { .state = &state,
				 .arch = setting->arch,
				 .point = { setting->address, setting->choices & RETURNING },
				 .known = BIT(REGISTER_COUNT) - 1,
				 .stack_start = STACK_START,
				 .floor = STACK_START };

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		cursor.values[i] = STACK_START;
	if (!rule->is_root && cursor_apply(&cursor, rule, tables))
		cursor_follow_frame_pointer(&cursor);
}

void fuzz_cfi(struct parts *input)
{
	struct setting setting = read_setting(&input->head);
	struct tables tables = { 0 };
	bool is_eh = !(setting.choices & DEBUG_FRAME_FORM);
	struct cfi *cfi = is_eh ? &tables.eh_frame : &tables.debug_frame;

	*cfi = (struct cfi){ .section = reader_for(&setting, input->part[PART_TABLE]),
			     .address = setting.table,
			     .code_start = 1,
			     .is_eh = is_eh };
	if (is_eh && input->part[PART_INDEX].size)
		cfi_use_header(cfi, reader_for(&setting, input->part[PART_INDEX]), setting.index);
	for (uint32_t i = 0; i < POINT_COUNT; i++, setting.address += setting.step) {
		struct frame_rule rule = { 0 };
		struct cfi_entry entry;

		if (cfi_find(cfi, setting.address, &entry) &&
		    cfi_rule(&entry, setting.address, setting.arch->frames->tracked, &rule))
			apply(&setting, &rule, &tables, input->part[PART_STACK]);
	}
	cfi_free(cfi);
}

void fuzz_exidx(struct parts *input)
{
	struct setting setting = read_setting(&input->head);

	setting.arch = &arch_arm;
	for (uint32_t i = 0; i < POINT_COUNT; i++, setting.address += setting.step) {
		struct reader in = reader_for(&setting, input->part[PART_INDEX]);
		uint64_t start = (uint32_t)setting.index;
		uint32_t found =
			exidx_find(in, (uint32_t)start, (uint32_t)setting.address).description;
		struct frame_rule rule = { 0 };

		if (found - start >= in.size) {
			in = reader_for(&setting, input->part[PART_TABLE]);
			start = setting.table;
		}
		reader_seek(&in, found - start);
		if (found && exidx_rule(read_part(&in, reader_left(&in)), &rule))
			apply(&setting, &rule, NULL, input->part[PART_STACK]);
	}
}

void fuzz_prologue(struct parts *input)
{
	struct setting setting = read_setting(&input->head);
	const struct frames *frames = setting.arch->frames;
	struct code code = { input->part[PART_TABLE], setting.table,
			     setting.choices & BIG_ENDIAN_DATA, 0 };
	struct code_point point = { setting.table + setting.step, setting.choices & RETURNING };
	struct plt_stub stub = { .address = setting.table, .got = setting.index };
	struct frame_rule seen = { 0 }, analysed = { 0 };
	struct sweep *sweep = sweep_new(NULL, NULL);
	uint64_t start;

	if (landmark_rule(setting.arch, &code, point, &seen))
		apply(&setting, &seen, NULL, input->part[PART_STACK]);
	if (frames->analyse && frames->analyse(&code, point, &analysed))
		apply(&setting, &analysed, NULL, input->part[PART_STACK]);
	if (sweep)
		sweep_find_start(sweep, frames, &code, point.address, &start);
	free(sweep);
	if (frames->follows_call)
		frames->follows_call(&code, point.address);
	if (setting.arch->decode_plt)
		setting.arch->decode_plt(reader_for(&setting, code.bytes), &stub);
}
