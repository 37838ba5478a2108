#include "dwarf/file.h"

const char *const dwarf_section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = "info",	       [DEBUG_ABBREV] = "abbrev",
	[DEBUG_LINE] = "line",	       [DEBUG_STR] = "str",
	[DEBUG_LINE_STR] = "line_str", [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_ADDR] = "addr",	       [DEBUG_RANGES] = "ranges",
	[DEBUG_RNGLISTS] = "rnglists", [DEBUG_LOC] = "loc",
	[DEBUG_LOCLISTS] = "loclists", [DEBUG_ARANGES] = "aranges",
	[DEBUG_PUBNAMES] = "pubnames", [DEBUG_GNU_PUBNAMES] = "gnu_pubnames",
	[DEBUG_NAMES] = "names",       [DEBUG_CU_INDEX] = "cu_index",
	[DEBUG_FRAME] = "frame",
};

void dwarf_file_note(struct dwarf_file *file, enum dwarf_trouble trouble)
{
	file->trouble = MAX(file->trouble, trouble);
}

struct span dwarf_file_whole(struct dwarf_file *file, enum dwarf_section section)
{
	size_t size = (size_t)MIN(file->sizes[section], SIZE_MAX);

	if (size && !(file->fetched & BIT(section)))
		file->whole[section] =
			file->owner->read(file, section, 0, size, &file->buffers[section]);
	file->fetched |= BIT(section);
	return file->whole[section];
}

void dwarf_file_free(struct dwarf_file *file)
{
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		array_free(&file->buffers[i]);
}
