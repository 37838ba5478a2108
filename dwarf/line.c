#include "dwarf/line.h"

#include "dwarf/ranges.h"

enum opcode {
	OP_EXTENDED,
	OP_COPY,
	OP_ADVANCE_PC,
	OP_ADVANCE_LINE,
	OP_SET_FILE,
	OP_SET_COLUMN,
	OP_NEGATE_STATEMENT,
	OP_CONST_ADD_PC = 8,
	OP_FIXED_ADVANCE_PC,
};

enum extended_opcode {
	OP_END_SEQUENCE = 1,
	OP_SET_ADDRESS = 2,
	OP_SET_DISCRIMINATOR = 4
};

enum {
	LONGEST_LENGTH = 12
};

HOT_INLINE void start_sequence(struct line_table *table, struct line_row *state)
{
	*state = (struct line_row){ .file = 1,
				    .line = 1,
				    .is_statement = table->starts_as_statement };
	table->in_sequence = false;
}

static bool read_header(struct line_table *table, struct reader *in)
{
	uint16_t version = read_u16(in);
	struct reader header;

	table->encoding = (struct encoding){ (uint8_t)version, table->unit->encoding.address_size,
					     in->offset_size };
	reader_skip(in, version >= 5 ? 2 : 0);
	header = read_part(in, read_offset(in));
	table->instruction_size = read_u8(&header);
	reader_skip(&header, version >= 4);
	table->starts_as_statement = read_u8(&header);
	table->line_base = (int8_t)read_u8(&header);
	table->line_range = read_u8(&header);
	table->first_special = read_u8(&header);
	table->operand_counts = read_span(&header, table->first_special - 1ULL);
	table->folders.in = header;
	table->program = *in;
	return reader_ok(&header) && version >= 2 && version <= 5 && table->line_range;
}

bool line_open(struct line_table *table, const struct unit *unit)
{
	struct reader in = dwarf_read_part(unit->dwarf, DEBUG_LINE, unit->lines, LONGEST_LENGTH,
					   &table->buffer);
	uint64_t length = read_initial_length(&in);

	table->unit = unit;
	table->found_files = false;
	table->folders.known.count = table->files.known.count = 0;
	in = dwarf_read_part(unit->dwarf, DEBUG_LINE, unit->lines, in.position + length,
			     &table->buffer);
	dwarf_spend(unit->dwarf, in.size);
	read_initial_length(&in);
	if (read_header(table, &in)) {
		start_sequence(table, &table->state);
		return true;
	}
	if (unit->lines != NO_OFFSET)
		dwarf_note(unit->dwarf, TROUBLE_DAMAGED);
	table->program = table->folders.in = (struct reader){ .failed = true };
	return false;
}

/* Makes a row of the state. True if the caller should see it. */
HOT_INLINE bool emit(struct line_table *table, struct line_row *state, uint64_t past, bool notable)
{
	if (!table->in_sequence)
		table->discarded = !dwarf_is_code(table->unit->dwarf, state->address);
	notable |= !table->in_sequence || state->address > past;
	if (notable) {
		table->before = table->row;
		table->has_before = table->in_sequence;
	}
	table->row = *state;
	state->discriminator = 0;
	table->in_sequence = true;
	return notable && !table->discarded;
}

/* True if it made a row that the caller should see. */
HOT_INLINE bool run_extended(struct line_table *table, struct line_row *state, bool *jumped)
{
	struct reader operands = read_part(&table->program, read_uleb_fast(&table->program));
	uint8_t opcode = read_u8_fast(&operands);

	if (opcode == OP_SET_DISCRIMINATOR) {
		state->discriminator = (uint32_t)read_uleb_fast(&operands);
	} else if (opcode == OP_SET_ADDRESS) {
		state->address = read_sized(&operands, (uint32_t)MIN(reader_left(&operands), 9));
		*jumped = true;
	} else if (opcode == OP_END_SEQUENCE) {
		table->at_sequence_end = emit(table, state, 0, true);
		start_sequence(table, state);
	}
	return table->at_sequence_end;
}

HOT_INLINE void run_standard(struct line_table *table, struct line_row *state, uint32_t opcode)
{
	struct reader *in = &table->program;

	if (opcode == OP_SET_COLUMN)
		read_uleb_fast(in);
	else if (opcode == OP_NEGATE_STATEMENT)
		state->is_statement = !state->is_statement;
	else if (opcode == OP_ADVANCE_LINE)
		state->line += (uint32_t)read_sleb(in);
	else if (opcode == OP_SET_FILE)
		state->file = (uint32_t)read_uleb_fast(in);
	else if (opcode == OP_ADVANCE_PC)
		state->address += read_uleb_fast(in) * table->instruction_size;
	else if (opcode == OP_CONST_ADD_PC)
		state->address += (uint64_t)((255U - table->first_special) / table->line_range) *
				  table->instruction_size;
	else if (opcode == OP_FIXED_ADVANCE_PC)
		state->address += read_u16(in);
	else
		for (uint32_t i = table->operand_counts.data[opcode - 1]; i && reader_left(in); i--)
			read_uleb(in);
}

HOT_INLINE bool run_to_row(struct line_table *table, struct line_row *state, uint64_t past)
{
	struct reader *in = &table->program;
	bool jumped = false;

	table->at_sequence_end = false;
	while (reader_left(in)) {
		uint32_t opcode = read_u8_fast(in);

		if (opcode >= table->first_special) {
			opcode -= table->first_special;
			state->address +=
				(uint64_t)(opcode / table->line_range) * table->instruction_size;
			state->line += (uint32_t)table->line_base + opcode % table->line_range;
		} else if (opcode == OP_EXTENDED) {
			if (run_extended(table, state, &jumped))
				return true;
			continue;
		} else if (opcode != OP_COPY) {
			run_standard(table, state, opcode);
			continue;
		}
		if (emit(table, state, past, jumped))
			return true;
	}
	return false;
}

bool line_advance(struct line_table *table, uint64_t past)
{
	/* A local copy can stay in registers. */
	struct line_row state = table->state;
	bool found = run_to_row(table, &state, past);

	table->state = state;
	return found;
}

void line_free(struct line_table *table)
{
	array_free(&table->folders.known);
	array_free(&table->files.known);
	array_free(&table->buffer);
}
