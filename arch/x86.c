#include <elf.h>

#include "arch/arch.h"
#include "arch/frames.h"

enum {
	JUMP_ABSOLUTE = 0x25ff,
	JUMP_FROM_EBX = 0xa3ff,
	MOVE_TO_R11D = 0xbb41,
	MOVE_TO_ECX = 0xb9,
	PUSH = 0x68,
	TRAP = 0xcc
};

/* mold's stubs put their number in a register before the jump. */
static bool skip_number(struct reader *code)
{
	struct reader narrow = *code, wide = *code;

	if (read_u8(&narrow) == MOVE_TO_ECX)
		*code = narrow;
	else if (read_u16(&wide) == MOVE_TO_R11D)
		*code = wide;
	else
		return false;
	reader_skip(code, 4);
	return true;
}

/* Reads an indirect jump, after any endbr and bnd prefix, and gives its form and operand. */
static uint16_t read_stub(struct reader *code, struct plt_stub *stub, int32_t *operand)
{
	struct reader peek = *code;
	bool landing_pad = (read_u32(&peek) & 0xfeffffff) == 0xfa1e0ff3, numbered;
	uint16_t form;

	if (landing_pad)
		*code = peek;
	numbered = skip_number(code);
	peek = *code;
	if (read_u8(&peek) == 0xf2)
		*code = peek;
	form = read_u16(code);
	*operand = (int32_t)read_u32(code);
	peek = *code;
	/* A lazy stub goes on to push its number. */
	stub->size = landing_pad || numbered || read_u8(&peek) == PUSH ? 16 : 8;
	return reader_ok(code) ? form : 0;
}

static bool decode_plt_64(struct reader code, struct plt_stub *stub)
{
	int32_t operand;
	uint16_t form = read_stub(&code, stub, &operand);

	stub->slot = stub->address + code.position + (uint64_t)operand;
	return form == JUMP_ABSOLUTE;
}

static bool decode_plt_32(struct reader code, struct plt_stub *stub)
{
	int32_t operand;
	uint16_t form = read_stub(&code, stub, &operand);
	/* Only mold fills its stubs up with traps. */
	uint64_t ebx = read_u8(&code) == TRAP ? stub->got_section : stub->got;

	stub->slot = (uint32_t)((form == JUMP_FROM_EBX ? ebx : 0) + (uint64_t)operand);
	return form == JUMP_ABSOLUTE || (form == JUMP_FROM_EBX && ebx);
}

static const struct relocation_kind relocations_64[] = {
	{ R_X86_64_32, RELOCATION_SET, 32 },	     { R_X86_64_64, RELOCATION_SET, 64 },
	{ R_X86_64_32S, RELOCATION_SET, 32 },	     { R_X86_64_DTPOFF32, RELOCATION_IGNORE, 0 },
	{ R_X86_64_DTPOFF64, RELOCATION_IGNORE, 0 }, { 0 },
};

const struct arch arch_x86_64 = {
	.machine = EM_X86_64,
	.registers = "%ax,%dx,%cx,%bx,%si,%di,%bp,%sp,%r8-15",
	.frames = &frames_x86_64,
	.address_size = 8,
	.plt_alignment = 8,
	.decode_plt = decode_plt_64,
	.relocations = relocations_64,
};

static const struct relocation_kind relocations_32[] = {
	{ R_386_32, RELOCATION_SET, 32 },
	{ R_386_TLS_LDO_32, RELOCATION_IGNORE, 0 },
	{ 0 },
};

const struct arch arch_i386 = {
	.machine = EM_386,
	.registers = "%ax,%cx,%dx,%bx,$stack,%bp,%si,%di",
	.frames = &frames_i386,
	.address_size = 4,
	.plt_alignment = 8,
	.decode_plt = decode_plt_32,
	.relocations = relocations_32,
};
