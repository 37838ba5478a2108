#include "event/mapped_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static int compare_file(const void *key, const struct tree_node *node)
{
	const struct mapped_file *a = key, *b = CONST_CONTAINER_OF(node, struct mapped_file, node);
	int order = dso_identity_compare(&a->identity, &b->identity);

	/* Whether files that differ only in these are one is for the consumer to judge. */
	if (!order)
		order = COMPARE(a->identity.device, b->identity.device);
	if (!order)
		order = COMPARE(a->identity.generation, b->identity.generation);
	if (!order)
		order = COMPARE(a->identity.build_id.size, b->identity.build_id.size);
	return order ? order : strcmp(a->path, b->path);
}

static size_t size_of(const struct mapped_file *file)
{
	return sizeof(*file) + strlen(file->path) + 1;
}

struct mapped_file *mapped_files_take(struct mapped_files *files, const struct mapped_file *model)
{
	struct mapped_file *file =
		(struct mapped_file *)tree_find(files->root, model, compare_file);

	if (!file) {
		size_t size = size_of(model);

		file = shortage_if_null(malloc(size));
		if (!file)
			return NULL;
		*file = (struct mapped_file){ .path = memcpy(file + 1, model->path,
							     size - sizeof(*file)),
					      .identity = model->identity };
		tree_insert(&files->root, &file->node, file, compare_file);
		files->size += size;
	}
	file->users++;
	return file;
}

static void remove_file(struct mapped_files *files, struct mapped_file *file)
{
	tree_remove(&files->root, file, compare_file);
	files->size -= size_of(file);
	free(file);
}

void mapped_files_drop(struct mapped_files *files, struct mapped_file *file)
{
	if (file && !--file->users)
		remove_file(files, file);
}

void mapped_files_free(struct mapped_files *files)
{
	while (files->root)
		remove_file(files, (struct mapped_file *)files->root);
}
