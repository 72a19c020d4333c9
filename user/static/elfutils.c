// SPDX-License-Identifier: MIT
/*
 * The static libelf and libdw of elfutils 0.192 call these wrappers of <search.h>, but no
 * installed archive has them. A tree starts with its root; built without locks, that is all of it.
 */
#include <search.h>

#include "base/base.h"

#define __weak __attribute__((weak))

void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, void (*free_node)(void *));
void *eu_tsearch(const void *key, void **root, comparison_fn_t compare);
void *eu_tfind(const void *key, void **root, comparison_fn_t compare);
void *eu_tdelete(const void *key, void **root, comparison_fn_t compare);

__weak void eu_search_tree_init(void **root)
{
	*root = NULL;
}

__weak void eu_search_tree_fini(void **root, void (*free_node)(void *))
{
	tdestroy(*root, free_node);
}

__weak void *eu_tsearch(const void *key, void **root, comparison_fn_t compare)
{
	return tsearch(key, root, compare);
}

__weak void *eu_tfind(const void *key, void **root, comparison_fn_t compare)
{
	return tfind(key, root, compare);
}

__weak void *eu_tdelete(const void *key, void **root, comparison_fn_t compare)
{
	return tdelete(key, root, compare);
}
