// SPDX-License-Identifier: MIT
#include "base/map.h"
#include "process/layout.h"

#define DEPTH_MAX 64
/* A parent's longer chain is indexed once, so that each of its children need not do it. */
#define SHARED_DEPTH_MAX 16

static struct layout_node *node_at(const struct layouts *layouts, u32 index)
{
	return &layouts->nodes.items[index - 1];
}

/* Salted with our own address, so that no recording can be made to give a deep tree. */
static u64 priority(const struct layouts *layouts, u32 index)
{
	u64 salted = node_at(layouts, index)->start ^ (uintptr_t)layouts;

	return hash_bytes(&salted, sizeof(salted));
}

static u32 add_node(struct layouts *layouts, struct layout_node node)
{
	if (layouts->nodes.nr == UINT32_MAX || !array_reserve(&layouts->nodes, 1)) {
		layouts->failed = true;
		return 0;
	}
	layouts->nodes.items[layouts->nodes.nr++] = node;
	return layouts->nodes.nr;
}

static u32 with_children(struct layouts *layouts, u32 index, u32 left, u32 right)
{
	struct layout_node node = *node_at(layouts, index);

	if (node.left == left && node.right == right)
		return index;
	node.left = left;
	node.right = right;
	if (index <= layouts->nr_shared)
		return add_node(layouts, node);
	*node_at(layouts, index) = node;
	return index;
}

/* *@below gets the nodes that start before @address, and *@above those that start after it. */
static void split(struct layouts *layouts, u32 index, u64 address, u32 *below, u32 *above)
{
	struct layout_node node = index ? *node_at(layouts, index) : (struct layout_node){};

	if (!index || node.start == address) {
		*below = node.left;
		*above = node.right;
	} else if (node.start < address) {
		split(layouts, node.right, address, below, above);
		*below = with_children(layouts, index, node.left, *below);
	} else {
		split(layouts, node.left, address, below, above);
		*above = with_children(layouts, index, *above, node.right);
	}
}

static u32 join(struct layouts *layouts, u32 below, u32 above)
{
	struct layout_node node;

	if (!below || !above)
		return below | above;
	if (priority(layouts, below) > priority(layouts, above)) {
		node = *node_at(layouts, below);
		return with_children(layouts, below, node.left, join(layouts, node.right, above));
	}
	node = *node_at(layouts, above);
	return with_children(layouts, above, join(layouts, below, node.left), node.right);
}

static const struct mapping *tree_find(const struct layouts *layouts, u32 root, u64 address,
				       struct span *addresses)
{
	const struct mapping *mapping = NULL;

	while (root) {
		const struct layout_node *node = node_at(layouts, root);

		if (node->start <= address) {
			addresses->first = max(addresses->first, node->start);
			mapping = node->mapping;
			root = node->right;
		} else {
			addresses->last = min(addresses->last, node->start - 1);
			root = node->left;
		}
	}
	return mapping;
}

static u32 tree_add(struct layouts *layouts, u32 root, const struct mapping *mapping)
{
	struct span unused = {};
	struct layout_node first = { .start = mapping->start, .mapping = mapping };
	struct layout_node next = { .start = mapping->end,
				    .mapping = tree_find(layouts, root, mapping->end, &unused) };
	u32 below, covered, above;

	split(layouts, root, mapping->start, &below, &above);
	split(layouts, above, mapping->end, &covered, &above);
	below = join(layouts, below, add_node(layouts, first));
	above = join(layouts, add_node(layouts, next), above);
	return join(layouts, below, above);
}

static u32 tree_of(struct layouts *layouts, const struct layout *layout)
{
	if (!layout || layout->tree)
		return layout ? layout->tree : 0;
	return tree_add(layouts, tree_of(layouts, layout->before), &layout->mapping);
}

static bool limit_depth(struct layouts *layouts, struct layout *layout, u16 limit)
{
	u32 tree;

	if (!layout || layout->depth <= limit)
		return true;
	tree = tree_of(layouts, layout);
	layouts->nr_shared = layouts->nodes.nr;
	if (layouts->failed)
		return false;
	layout->tree = tree;
	layout->depth = 0;
	return true;
}

bool layout_add(struct layouts *layouts, struct layout *layout, struct layout *before)
{
	layout->before = before;
	layout->depth = before ? before->depth + 1 : 1;
	return limit_depth(layouts, layout, DEPTH_MAX);
}

bool layout_share(struct layouts *layouts, struct layout *layout)
{
	return limit_depth(layouts, layout, SHARED_DEPTH_MAX);
}

const struct mapping *layout_find(const struct layouts *layouts, const struct layout *layout,
				  u64 address, struct span *addresses)
{
	for (; layout && !layout->tree; layout = layout->before) {
		const struct mapping *mapping = &layout->mapping;

		if (address < mapping->start) {
			addresses->last = min(addresses->last, mapping->start - 1);
		} else if (address >= mapping->end) {
			addresses->first = max(addresses->first, mapping->end);
		} else {
			addresses->first = max(addresses->first, mapping->start);
			addresses->last = min(addresses->last, mapping->end - 1);
			return mapping;
		}
	}
	return layout ? tree_find(layouts, layout->tree, address, addresses) : NULL;
}
