#include "cmd/decode/files.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cmd/decode/program.h"
#include "elf/kernel/module.h"
#include "elf/kernel/vmlinux.h"

enum {
	FILE_LIMIT = 256
};

void files_warn(struct log_files *files, const char *name, const char *trouble)
{
	struct error message;

	error_set(&message, "%s: %s", name, trouble);
	if (strings_add(&files->warnings, message.text) > files->warning_count) {
		files->warning_count++;
		error_print(&message);
	}
}

static bool has_word(const char *text, const char *word)
{
	const char *found = strstr(text, word);

	return found && strchr(" \n", found[strlen(word)]);
}

static bool is_of_boot(struct binary *binary, const struct boot *boot)
{
	const char *banner = NULL;
	uint64_t address;

	if (boot->id.size && binary->image.build_id.size)
		return build_id_equal(&boot->id, &binary->image.build_id);
	if (*boot->release && binary_find_symbol(binary, "linux_banner", &address))
		banner = span_string(image_bytes_at(&binary->image, address), 0);
	/* The log's line may be cut, or have a logger's text after it. */
	return !banner ||
	       (has_word(banner, boot->release) &&
		(!*boot->number || has_word(banner, boot->number)) &&
		!strncmp(banner, boot->banner, MIN(strcspn(banner, "\n"), strlen(boot->banner))));
}

/* This machine's own files count only where the log says which release it is from. */
static enum dso_problem find(const struct search_paths *paths, const struct site *site,
			     const struct boot *boot, struct image *found)
{
	const char *release = *boot->release ? boot->release : NULL;
	struct origin origin = { .release = release, .kernel_id = boot->id };
	struct module_search search = { .paths = paths,
					.name = site->module,
					.release = release,
					.id = site->module_id,
					.in_system = release != NULL,
					.useful = image_has_symtab };

	if (site->mapping.name)
		return program_find(paths, site, found);
	if (site->module)
		return strchr(site->module, '/') ? PROBLEM_MISSING : module_find(&search, found);
	if (paths->vmlinux ? image_open_path(found, paths->vmlinux)
			   : (release || paths->symfs || paths->debug_dir_count) &&
				     vmlinux_find(paths, &origin, found))
		return PROBLEM_NONE;
	return PROBLEM_MISSING;
}

static void open_file(const struct search_paths *paths, struct log_file *file,
		      const struct boot *boot)
{
	const struct site *site = file->site;
	struct image found = { 0 };
	struct error ignored;

	file->name = site->module ? site->module : site->mapping.name;
	if (!file->name)
		file->name = paths->vmlinux ? paths->vmlinux : "vmlinux";
	file->problem = find(paths, site, boot, &found);
	if (!file->problem &&
	    !(found.path && binary_open(&file->binary, found.path, paths, &ignored)))
		file->problem = PROBLEM_MISSING;
	image_close(&found);
	file->binary.name = file->name;
	file->answers = (struct answers){
		.binary = &file->binary,
		.style = { .functions = true, .inlines = true, .demangle = true, .pretty = true },
	};
	if (file->problem && site_is_in_vmlinux(site) && paths->kallsyms) {
		file->name = paths->kallsyms;
		file->problem = PROBLEM_NONE;
		symbol_list_from_map(&file->symbols, paths->kallsyms);
	} else if (file->problem) {
		return;
	} else if (site->mapping.name) {
		go_open(&file->answers.go, &file->binary.image);
	} else if (site->module || is_of_boot(&file->binary, boot)) {
		symbol_list_from_binary(&file->symbols, &file->binary);
	} else {
		file->problem = PROBLEM_OTHER_BUILD;
	}
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

struct log_file *files_get(struct log_files *files, const struct site *site,
			   const struct boot *boot)
{
	struct log_file *file;

	for (file = files->first; file; file = file->next)
		if (same_text(file->site->module, site->module) &&
		    same_text(file->site->mapping.name, site->mapping.name) &&
		    file->site->mapping.size == site->mapping.size &&
		    (!site->module_id.size ||
		     build_id_equal(&file->site->module_id, &site->module_id)))
			return file;
	if (files->count == FILE_LIMIT || !(file = shortage_if_null(calloc(1, sizeof(*file)))))
		return NULL;
	file->site = site;
	file->next = files->first;
	files->first = file;
	files->count++;
	open_file(files->paths, file, boot);
	return file;
}

void files_close(struct log_files *files)
{
	for (struct log_file *file; (file = files->first); free(file)) {
		files->first = file->next;
		answers_clear(&file->answers);
		symbol_list_free(&file->symbols);
		binary_close(&file->binary);
	}
	files->count = 0;
}
