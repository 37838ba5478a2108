#include "arch/analyse/x86_decode.h"

/*
 * What follows each opcode: m a ModRM byte; b, w and z a number of 1, 2 and (2 or) 4 bytes; B and Z
 * a ModRM byte and such a number; v a number of the operand's size; o an address; f a far address;
 * e what enter takes; g a ModRM byte, and a number if that makes it a test. p is a prefix, and x no
 * instruction.
 */
/* clang-format off */
static const char plain_forms[] =
	"mmmmbz..mmmmbz.x" "mmmmbz..mmmmbz.." "mmmmbzp.mmmmbzp." "mmmmbzp.mmmmbzp."
	"................" "................" "..mmppppzZbB...." "bbbbbbbbbbbbbbbb"
	"BZBBmmmmmmmmmmmm" "..........f....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
	"BBw.mmBZe.w..b.." "mmmmbb..mmmmmmmm" "bbbbbbbbzzfb...." "p.pp..gg......mm";
static const char escaped_forms[] =
	"mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "........mxBxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmm"
	"zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mBmxx...mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

enum {
	LONGEST = 15,
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	SP = 4,
	BP = 5
};

struct decoding {
	struct reader in;
	struct x86_instruction *out;
	uint32_t word;
	uint8_t rex;
	bool is_short, has_other_address; /* by the prefixes 0x66 and 0x67 */
};

static uint8_t read_prefixes(struct decoding *decoding)
{
	uint8_t byte = read_u8_fast(&decoding->in);

	for (uint32_t i = 0; i < LONGEST; i++, byte = read_u8_fast(&decoding->in)) {
		bool is_rex = decoding->word == 8 && (byte & 0xf0) == 0x40;

		if (!is_rex && plain_forms[byte] != 'p')
			break;
		decoding->rex = is_rex ? byte : 0;
		decoding->is_short |= byte == 0x66;
		decoding->has_other_address |= byte == 0x67;
		decoding->out->is_untracked |= byte == 0x3e;
	}
	return byte;
}

/* In 32-bit code, the VEX and EVEX prefixes are old instructions with operands that those never
 * had. */
static bool is_vector_prefix(const struct decoding *decoding, uint8_t byte)
{
	struct reader ahead = decoding->in;

	return (byte == 0xc4 || byte == 0xc5 || byte == 0x62) &&
	       (decoding->word == 8 || read_u8_fast(&ahead) >= 0xc0);
}

/* Gives the letter for what follows. */
static char read_opcode(struct decoding *decoding)
{
	struct reader *in = &decoding->in;
	uint8_t byte = read_prefixes(decoding);

	if (is_vector_prefix(decoding, byte)) {
		uint32_t map = read_u8_fast(in) & 7;

		reader_skip(in, byte == 0x62 ? 2 : byte == 0xc4);
		map = byte == 0xc5 ? 1 : map;
		byte = read_u8_fast(in);
		decoding->out->opcode = X86_OTHER;
		return (char)(map == 1 ? escaped_forms[byte] : map == 3 ? 'B' : 'm');
	}
	decoding->out->opcode = byte;
	if (byte != 0x0f)
		return plain_forms[byte];
	byte = read_u8_fast(in);
	decoding->out->opcode = X86_ESCAPED + byte;
	if (byte == 0x38 || byte == 0x3a) {
		decoding->out->opcode = X86_OTHER;
		read_u8_fast(in);
	}
	return escaped_forms[byte];
}

static uint32_t read_signed(struct reader *in, uint32_t size)
{
	if (size == 4)
		return read_u32_fast(in);
	return size ? signed_field(size == 1 ? read_u8_fast(in) : read_u16(in), 0, 8 * size) : 0;
}

static void read_operands(struct decoding *decoding)
{
	struct x86_instruction *out = decoding->out;
	uint32_t modrm = read_u8_fast(&decoding->in), mode = modrm >> 6, low = modrm & 7;
	uint8_t high = decoding->rex & REX_B ? 8 : 0;

	out->reg = (uint8_t)(field(modrm, 3, 3) + (decoding->rex & REX_R ? 8 : 0));
	if (mode == 3) {
		out->rm = (uint8_t)(low + high);
		return;
	}
	if (low == SP) {
		uint32_t sib = read_u8_fast(&decoding->in);

		out->has_index = field(sib, 3, 3) != SP || (decoding->rex & REX_X);
		low = sib & 7;
	}
	if (mode || low != BP)
		out->base = (uint8_t)(low + high);
	out->displacement = read_signed(&decoding->in, mode == 1 ? 1 : mode || low == BP ? 4 : 0);
}

static uint32_t immediate_size(const struct decoding *decoding, char form)
{
	uint32_t usual = decoding->is_short && !(decoding->rex & REX_W) ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return decoding->rex & REX_W ? 8 : usual;
	case 'o':
		return decoding->word >> decoding->has_other_address;
	case 'f':
		return usual + 2;
	case 'g':
		return (decoding->out->reg & 7) > 1 ? 0 : decoding->out->opcode & 1 ? usual : 1;
	default:
		return 0;
	}
}

static uint32_t flow_of(const struct x86_instruction *instruction)
{
	uint32_t opcode = instruction->opcode, group = instruction->reg & 7;

	if ((opcode & ~15U) == 0x70 || (opcode & ~15U) == X86_ESCAPED + 0x80 ||
	    (opcode & ~3U) == 0xe0)
		return FLOW_BRANCH;
	if (opcode == 0xe9 || opcode == 0xeb)
		return FLOW_JUMP;
	if (opcode == 0xe8 || (opcode == 0xff && group == 2))
		return FLOW_CALL;
	if (opcode == 0xc2 || opcode == 0xc3)
		return FLOW_RETURN;
	if (opcode == 0xff && group == 4)
		return FLOW_INDIRECT;
	/* int3, hlt, ud2 and far transfers; and two zero bytes, which no compiler means as code */
	if (opcode == 0xcc || opcode == 0xf4 || opcode == X86_ESCAPED + 0x0b || opcode == 0xea ||
	    (opcode >= 0xca && opcode <= 0xcb) || opcode == 0xcf ||
	    (opcode == 0xff && group >= 5 && group != 6) ||
	    (!opcode && !instruction->reg && !instruction->base && !instruction->displacement))
		return FLOW_STOP;
	return FLOW_NEXT;
}

/* 32-bit assemblers pad with instructions that move a register to itself. */
static bool is_padding(const struct x86_instruction *instruction, uint32_t word)
{
	uint32_t opcode = instruction->opcode;

	return (opcode == 0x90 && !instruction->reg) || opcode == X86_ESCAPED + 0x1f ||
	       opcode == 0xcc ||
	       (word == 4 && opcode == 0x89 && instruction->reg == instruction->rm) ||
	       (word == 4 && opcode == 0x8d && instruction->reg == instruction->base &&
		!instruction->has_index && !instruction->displacement);
}

struct x86_instruction x86_decode(const struct code *code, uint32_t position, uint32_t word)
{
	struct x86_instruction out = { .rm = X86_NONE, .base = X86_NONE };
	struct decoding decoding = { reader_of(code->bytes, false), &out, .word = word };
	uint32_t size;
	char form;

	code_count_reads(code, 1);
	reader_skip(&decoding.in, position);
	form = read_opcode(&decoding);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
		read_operands(&decoding);
	else
		out.reg = (uint8_t)((out.opcode & 7) + (decoding.rex & REX_B ? 8 : 0));
	size = immediate_size(&decoding, form);
	if (size == 1 || size == 2 || size == 4)
		out.immediate = read_signed(&decoding.in, size);
	else
		reader_skip(&decoding.in, size);
	out.end = MAX((uint32_t)(code->bytes.size - reader_left(&decoding.in)), position + 1);
	out.flow =
		reader_ok(&decoding.in) && form != 'x' && form != 'p' ? flow_of(&out) : FLOW_STOP;
	/* A call of a pop that comes next only serves to learn its address. */
	if (out.opcode == 0xe8 && !out.immediate && (read_u8_fast(&decoding.in) & ~7) == 0x58)
		out.flow = FLOW_NEXT;
	out.has_target = out.flow >= FLOW_BRANCH && out.flow <= FLOW_CALL && out.opcode != 0xff;
	out.target = out.end + out.immediate;
	out.is_word = word == 8 ? (decoding.rex & REX_W) != 0 : !decoding.is_short;
	out.is_padding = is_padding(&out, word);
	return out;
}
