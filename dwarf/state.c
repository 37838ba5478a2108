/* The state of reading one file: its sections, its troubles and the work that it has cost. */
#include "dwarf/unit.h"

#include <stdlib.h>

#include "base/error.h"

enum {
	READ_COST = 32
};

struct dwarf *dwarf_open(struct dwarf_file *file)
{
	struct dwarf *dwarf = shortage_if_null(calloc(1, sizeof(*dwarf)));

	if (!dwarf) {
		dwarf_file_note(file, TROUBLE_NO_MEMORY);
		return NULL;
	}
	dwarf->file = file;
	dwarf->main = dwarf;
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		dwarf->parts[i].size = file->sizes[i];
	return dwarf;
}

void dwarf_close(struct dwarf *dwarf)
{
	if (!dwarf)
		return;
	dwarf_close(dwarf->split);
	dwarf_close(dwarf->supplement);
	for (size_t i = 0; i < UNIT_SLOTS; i++) {
		abbrevs_free(&dwarf->units[i].abbrevs);
		array_free(&dwarf->units[i].buffer);
	}
	array_free(&dwarf->starts);
	array_free(&dwarf->scratch);
	array_free(&dwarf->ranges);
	free(dwarf);
}

void dwarf_note(const struct dwarf *dwarf, enum dwarf_trouble trouble)
{
	dwarf_file_note(dwarf->main->file, trouble);
}

bool dwarf_spend(const struct dwarf *dwarf, uint64_t bytes)
{
	struct dwarf *main = dwarf->main;

	main->work += bytes + dwarf->file->effort;
	dwarf->file->effort = 0;
	if (main->work <= WORK_FLOOR + WORK_FACTOR * main->file->stored_size)
		return true;
	dwarf_note(dwarf, TROUBLE_TOO_COSTLY);
	return false;
}

struct reader dwarf_reader(const struct dwarf *dwarf, enum dwarf_section section, uint64_t offset)
{
	struct reader in =
		reader_of(span_part(dwarf_file_whole(dwarf->file, section),
				    dwarf->parts[section].start, dwarf->parts[section].size),
			  dwarf->file->big_endian);

	dwarf_note(dwarf, dwarf->file->trouble);
	reader_seek(&in, offset);
	return in;
}

struct reader dwarf_read_part(const struct dwarf *dwarf, enum dwarf_section section,
			      uint64_t offset, uint64_t size, struct array *buffer)
{
	struct contribution part = dwarf->parts[section];
	struct dwarf_file *file = dwarf->file;
	struct span bytes = { 0 };

	if (offset < part.size && size && dwarf_spend(dwarf, READ_COST))
		bytes = file->owner->read(file, section, part.start + offset,
					  (size_t)MIN(MIN(size, part.size - offset), SIZE_MAX),
					  buffer);
	dwarf_note(dwarf, file->trouble);
	return reader_of(bytes, file->big_endian);
}

struct dwarf *dwarf_supplement(struct dwarf *dwarf)
{
	struct dwarf_file *file;

	if (dwarf->supplement || dwarf != dwarf->main)
		return dwarf->supplement;
	file = dwarf->file->owner->supplement(dwarf->file);
	dwarf->supplement = file ? dwarf_open(file) : NULL;
	if (dwarf->supplement)
		dwarf->supplement->main = dwarf;
	else
		dwarf_note(dwarf, file ? TROUBLE_NO_MEMORY : TROUBLE_NO_SUPPLEMENT);
	return dwarf->supplement;
}
