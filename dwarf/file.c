#include "dwarf/file.h"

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
