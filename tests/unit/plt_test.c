#include "tests/unit/unit.h"

#include "elf/symbols.h"

/* Stubs that GNU ld 2.40 made, as objdump lists them, with the slots that readelf -r gives. */
static const struct {
	const char *machine;
	uint64_t address, got, slot;
	uint32_t size;
	const char *x86_code;
	uint32_t words[6];
	uint64_t got_section;
} stubs[] = {
	{ "x86_64", 0x1010, 0, 0x4000, 16,
	  .x86_code = "\xff\x25\xea\x2f\0\0\x68\0\0\0\0\xe9\xe0\xff\xff\xff" },
	{ "x86_64", 0x1030, 0, 0x4000, 16,
	  .x86_code = "\xf3\x0f\x1e\xfa\xff\x25\xc6\x2f\0\0\x66\x0f\x1f\x44\0\0" },
	{ "i686", 0x1020, 0x3ff4, 0x4004, 16,
	  .x86_code = "\xff\xa3\x10\0\0\0\x68\x08\0\0\0\xe9\xd0\xff\xff\xff" },
	{ "i686", 0x8049010, 0x804bff4, 0x804c000, 16,
	  .x86_code = "\xff\x25\0\xc0\x04\x08\x68\0\0\0\0\xe9\xe0\xff\xff\xff" },
	{ "aarch64", 0x330, 0, 0x20008, 16,
	  .words = { 0x90000110, 0xf9400611, 0x91002210, 0xd61f0220 } },
	{ "aarch64", 0x4003e0, 0, 0x420000, 24,
	  .words = { 0xd503245f, 0x90000110, 0xf9400211, 0x91000210, 0xd503219f, 0xd61f0220 } },
	{ "armv7l", 0x1f8, 0, 0x2010, 12, .words = { 0xe28fc600, 0xe28cca01, 0xe5bcfe10 } },
	{ "armv7l", 0x1fc, 0, 0x2010, 16,
	  .words = { 0xe28fc200, 0xe28cc600, 0xe28cca01, 0xe5bcfe0c } },
	{ "riscv64", 0x340, 0, 0x2018, 16,
	  .words = { 0x00002e17, 0xcd8e3e03, 0x000e0367, 0x00000013 } },
	{ "mips", 0x400420, 0, 0x410438, 16,
	  .words = { 0x3c0f0041, 0x8df90438, 0x03200008, 0x25f80438 } },
	/* And mold 1.10. */
	{ "x86_64", 0x1560, 0, 0x38e0, 16,
	  .x86_code = "\xf3\x0f\x1e\xfa\x41\xbb\0\0\0\0\xff\x25\x70\x23\0\0" },
	{ "i686", 0x1410, 0x36e8, 0x36f8, 16, .got_section = 0x26cc,
	  .x86_code = "\xf3\x0f\x1e\xfb\xb9\x08\0\0\0\xff\xa3\x2c\x10\0\0\xcc" },
	{ "i686", 0x1420, 0x36e8, 0x26e4, 16, .got_section = 0x26cc,
	  .x86_code = "\xf3\x0f\x1e\xfb\xff\xa3\x18\0\0\0\xcc\xcc\xcc\xcc\xcc\xcc" },
	{ "armv7l", 0x14a0, 0, 0x37ac, 16,
	  .words = { 0xe59fc004, 0xe08cc00f, 0xe59cf000, 0x2300 } },
};

/* Decodes the bytes FROM to TO of a stub. */
static bool decode(size_t index, uint32_t from, uint32_t to, struct plt_stub *stub)
{
	const struct arch *arch = arch_of_name(stubs[index].machine);
	struct bytes code = { 0 };
	bool found;

	if (stubs[index].x86_code)
		bytes_add(&code, stubs[index].x86_code, stubs[index].size);
	for (size_t i = 0; code.array.count < stubs[index].size; i++)
		put_number(&code, stubs[index].words[i], 4, arch == &arch_mips);
	*stub = (struct plt_stub){ .address = stubs[index].address + from,
				   .got = stubs[index].got,
				   .got_section = stubs[index].got_section };
	found = arch->decode_plt(
		reader_of(span_part(bytes_span(&code), from, to - from), arch == &arch_mips), stub);
	bytes_free(&code);
	return found;
}

TEST(stubs_of_every_family_lead_to_their_slot)
{
	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++) {
		struct plt_stub stub;

		assert_true(decode(i, 0, stubs[i].size, &stub));
		assert_int_equal(stub.slot, stubs[i].slot);
		assert_int_equal(stub.size, stubs[i].size);
	}
}

TEST(neither_end_of_a_stub_is_taken_for_one)
{
	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++) {
		struct plt_stub stub;

		assert_false(decode(i, 8, stubs[i].size, &stub));
		for (uint32_t size = 0; size < 6; size++)
			assert_false(decode(i, 0, size, &stub));
	}
}

TEST(a_family_is_known_by_uname_and_by_e_machine)
{
	assert_ptr_equal(arch_of_name("armv5tel"), arch_of_machine(EM_ARM));
	assert_int_equal(arch_of_name("arm64")->machine, EM_AARCH64);
	assert_int_equal(arch_of_name("ppc")->machine, EM_PPC);
	assert_int_equal(arch_of_name("ppc64le")->machine, EM_NONE);
	assert_int_equal(arch_of_name("ia64")->machine, EM_NONE);
	assert_int_equal(arch_of_name(NULL)->machine, EM_NONE);
	assert_null(arch_of_machine(EM_S390)->decode_plt);
}

/* An AArch64 library without section headers, whose data is in the host's byte order. */
struct library {
	Elf64_Ehdr header;
	Elf64_Phdr segments[2];
	Elf64_Dyn dynamic[8];
	Elf64_Sym symbols[3];
	Elf64_Rela relocations[2];
	uint32_t hash[2];
	char names[16];
	uint8_t plt[2][16], text[16];
};

#define AT(member) offsetof(struct library, member)

static const struct library library = {
	.header = { { 0x7f, 'E', 'L', 'F', ELFCLASS64, HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
		      EV_CURRENT },
		    ET_DYN,
		    EM_AARCH64,
		    EV_CURRENT,
		    .e_phoff = AT(segments),
		    .e_ehsize = sizeof(Elf64_Ehdr),
		    .e_phentsize = sizeof(Elf64_Phdr),
		    .e_phnum = 2 },
	.segments = { { PT_LOAD, PF_R | PF_X, .p_filesz = sizeof(library),
			.p_memsz = sizeof(library) },
		      { PT_DYNAMIC, PF_R, AT(dynamic), AT(dynamic),
			.p_filesz = sizeof(library.dynamic) } },
	.dynamic = { { DT_HASH, { AT(hash) } },
		     { DT_SYMTAB, { AT(symbols) } },
		     { DT_STRTAB, { AT(names) } },
		     { DT_STRSZ, { sizeof(library.names) } },
		     { DT_JMPREL, { AT(relocations) } },
		     { DT_PLTRELSZ, { sizeof(library.relocations) } },
		     { DT_PLTREL, { DT_RELA } } },
	.symbols = { { 0 },
		     { .st_name = 1, .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) },
		     { 6, ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC), 0, 1, AT(text), 8 } },
	.relocations = { { 0x20008, ELF64_R_INFO(1, R_AARCH64_JUMP_SLOT), 0 },
			 { 0x20000, ELF64_R_INFO(0, 1032 /* IRELATIVE */), AT(text) } },
	.hash = { 0, 3 },
	.names = "\0puts\0strlen",
	.plt = { "\x10\x01\x00\x90\x11\x06\x40\xf9\x10\x22\x00\x91\x20\x02\x1f\xd6",
		 "\x10\x01\x00\x90\x11\x02\x40\xf9\x10\x02\x00\x91\x20\x02\x1f\xd6" },
};

TEST(stubs_and_exports_are_named_without_section_headers)
{
	static const uint64_t addresses[] = { AT(plt) - 4,  AT(plt),	  AT(plt) + 12,
					      AT(plt) + 16, AT(text) + 4, AT(text) + 8 };
	static const char *const names[] = { "?",	   "puts@plt", "puts@plt",
					     "strlen@plt", "strlen",   "?" };
	struct arena arena = { 0 };
	struct nearest nearest;
	struct image image;

	require(image_open_path(&image, scratch_file("library.so", &library, sizeof(library))));
	require(nearest_init(&nearest, addresses, ARRAY_SIZE(addresses), &arena));
	symbols_find(&image, NULL, &nearest, &arena);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_string_equal(nearest.last[i].name ? nearest.last[i].name : "?", names[i]);
	image_close(&image);
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stubs_of_every_family_lead_to_their_slot),
		cmocka_unit_test(neither_end_of_a_stub_is_taken_for_one),
		cmocka_unit_test(a_family_is_known_by_uname_and_by_e_machine),
		cmocka_unit_test(stubs_and_exports_are_named_without_section_headers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
