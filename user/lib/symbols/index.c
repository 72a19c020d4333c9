// SPDX-License-Identifier: MIT
/*
 * Finding DIEs: functions by address, and variables and types. DWARF's own indexes are optional
 * and have no data addresses, so a unit is walked for its functions, and again for its data.
 */
#include <limits.h>
#include <sys/stat.h>

#include "symbols/debug.h"

#define FNV_BASIS 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3

struct found_die {
	u64 key; /* a variable's address, or the hash of a type's full name */
	Dwarf_Die die;
};

/* A namespace or a type, in a language where those nest. */
struct scope {
	const void *key; /* the DIE's own address */
	const char *name;
	size_t parent; /* its index + 1, or 0 */
	u64 hash; /* of its full name */
};

struct read_unit {
	Dwarf_CU *key;
	bool is_read[NR_WALK_REACHES];
};

struct unit_walk {
	struct debug *debug;
	enum walk_reach reach;
	bool is_c;
	struct function_list *list;
	size_t scopes[DIE_DEPTH_MAX +
		      1]; /* what encloses a DIE at each depth, as in struct scope */
};

void index_init(struct debug *debug)
{
	debug->read_for_data = MAP_OF(struct read_unit);
	debug->variables = MAP_OF(struct found_die);
	debug->definitions = MAP_OF(struct found_die);
	debug->scopes = MAP_OF(struct scope);
}

/*
 * Clang stores no links to siblings, so dwarf_siblingof() reads all of a DIE's children. It also
 * says where a list of children ends, and going on from there reads each DIE once at any depth.
 */
void die_walk(struct debug *debug, Dwarf_Die *root,
	      bool (*visit)(void *arg, Dwarf_Die *, int depth), void *arg)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);
	Dwarf_Die die, next;
	int depth = 0, ret = dwarf_child(root, &die);

	while (!ret) {
		if (visit(arg, &die, depth) && depth + 1 < DIE_DEPTH_MAX &&
		    !dwarf_child(&die, &next)) {
			die = next;
			depth++;
			continue;
		}
		ret = dwarf_siblingof(&die, &next);
		while (ret > 0 && next.addr && depth > 0) {
			depth--;
			if (!dwarf_die_addr_die(dwarf, (u8 *)next.addr + 1, &next) ||
			    next.cu != root->cu)
				return;
			ret = !*(u8 *)next.addr;
		}
		if (!ret && next.addr <= die.addr)
			ret = -1;
		die = next;
	}
	if (ret < 0)
		debug_damaged(debug);
}

bool die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *result)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), result);
}

bool die_number(Dwarf_Die *die, unsigned int attribute, u64 *value)
{
	Dwarf_Attribute found;

	return !dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), value);
}

bool die_is_c(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return true;
	default:
		return false;
	}
}

static const char *die_string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr(die, attribute, &found));
}

static bool is_special_file(const char *folder, const char *directory, const char *name)
{
	char path[PATH_MAX];
	struct stat st;

	if (name[0] == '/')
		format_path(path, "%s", name);
	else if (directory[0] == '/')
		format_path(path, "%s/%s", directory, name);
	else
		format_path(path, "%.*s%s/%s", (int)(basename(folder) - folder), folder,
			    *directory ? directory : ".", name);
	return !stat(path, &st) && !S_ISREG(st.st_mode);
}

/* libdw opens a split unit's file without looking, and would wait for ever on a FIFO. */
static bool may_open_split(struct debug *debug, Dwarf_Die *skeleton)
{
	const char *name = die_string(skeleton, DW_AT_dwo_name) ?:
				   die_string(skeleton, DW_AT_GNU_dwo_name);
	const char *directory = die_string(skeleton, DW_AT_comp_dir) ?: "";
	const char *file = debug->image->debug_file ?: debug->image->file;

	return name && file && !is_special_file(file, "", name) &&
	       !is_special_file(file, directory, name);
}

/* The DIE that has the unit's contents, which with split DWARF is in a file of its own. */
static bool unit_root(struct debug *debug, struct unit *unit, Dwarf_Die *root)
{
	u8 type = 0;

	if (debug->lacks_shared) {
		problem_set(debug->image, IMAGE_PART_DEBUG, IMAGE_CAUSE_NO_DEBUG_DATA,
			    "dwz moved part of the debug data of %s to a file that was not found",
			    debug->image->path);
		return false;
	}
	*root = unit->die;
	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return true;
	if (may_open_split(debug, &unit->die) &&
	    !dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, root, NULL, NULL, NULL) && root->addr)
		return true;
	problem_set(
		debug->image, IMAGE_PART_DEBUG, IMAGE_CAUSE_NO_DEBUG_DATA,
		"%s has split debug data, and a .dwo file of that build is neither beside it nor where it was compiled",
		debug->image->path);
	return false;
}

static bool is_named_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

/* A function can be in any scope: a lambda's code is in a class that is in another function. */
static bool visit_for_functions(void *arg, Dwarf_Die *die, int depth __maybe_unused)
{
	struct unit_walk *walk = arg;
	struct function_list *list = walk->list;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_subprogram)
		return tag == DW_TAG_lexical_block || (!walk->is_c && is_named_scope(tag));
	if (dwarf_hasattr(die, DW_AT_declaration))
		return false;
	if (array_reserve(&list->functions, 1) &&
	    debug_add_ranges(walk->debug, die, &list->ranges, list->functions.nr))
		list->functions.items[list->functions.nr++] = (struct function){ .die = *die };
	return walk->reach == EVERYWHERE;
}

static struct function_list *list_functions(struct debug *debug, struct unit *unit,
					    enum walk_reach reach)
{
	struct function_list *list = &unit->lists[reach];
	Dwarf_Die root;

	if (!list->is_read && unit_root(debug, unit, &root)) {
		die_walk(debug, &root, visit_for_functions,
			 &(struct unit_walk){ debug, reach, die_is_c(&root), list, {} });
		ranges_finish(&list->ranges);
	}
	list->is_read = true;
	return list;
}

struct function *debug_function(struct debug *debug, u64 address, struct span *span)
{
	struct unit *unit = debug_unit(debug, address, span);

	for (int reach = 0; unit && reach < NR_WALK_REACHES; reach++) {
		struct function_list *list = list_functions(debug, unit, reach);
		const struct code_range *range = array_find_range(&list->ranges, address, span);

		if (range)
			return &list->functions.items[range->index];
	}
	return NULL;
}

static void remember(struct map *map, u64 key, Dwarf_Die *die)
{
	struct found_die *found = map_get(map, &key);

	/* Units are read in any order. The first in the file wins, so that no answer depends on it. */
	if (found && (!found->die.addr || dwarf_dieoffset(die) < dwarf_dieoffset(&found->die)))
		found->die = *die;
}

/* Looking at the first byte spares libdw parsing, and keeping, each local variable's location. */
static bool static_address(Dwarf_Die *variable, u64 *address)
{
	Dwarf_Attribute location, value;
	Dwarf_Block block;
	Dwarf_Op *ops;
	size_t nr;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_formblock(&location, &block) || !block.length ||
	    (block.data[0] != DW_OP_addr && block.data[0] != DW_OP_addrx &&
	     block.data[0] != DW_OP_GNU_addr_index) ||
	    dwarf_getlocation(&location, &ops, &nr))
		return false;
	*address = ops[0].number;
	if (ops[0].atom != DW_OP_addr &&
	    (dwarf_getlocation_attr(&location, ops, &value) || dwarf_formaddr(&value, address)))
		return false;
	/* Clang merges small variables into one, and says where in that each of them is. */
	if (nr == 2 && ops[1].atom == DW_OP_plus_uconst) {
		*address += ops[1].number;
		return true;
	}
	return nr == 1;
}

static size_t add_scope(struct debug *debug, Dwarf_Die *die, size_t parent)
{
	const char *name = dwarf_diename(die);
	u64 hash = parent ? ((struct scope *)map_at(&debug->scopes, parent - 1))->hash : FNV_BASIS;
	struct scope *scope = name ? map_get(&debug->scopes, &die->addr) : NULL;

	if (!scope)
		return parent;
	for (const char *at = name; *at; at++)
		hash = (hash ^ (u8)*at) * FNV_PRIME;
	*scope = (struct scope){ die->addr, name, parent, hash * FNV_PRIME };
	if (dwarf_hasattr(die, DW_AT_byte_size))
		remember(&debug->definitions, scope->hash, die);
	return map_index(&debug->scopes, scope) + 1;
}

static bool visit_for_data(void *arg, Dwarf_Die *die, int depth)
{
	struct unit_walk *walk = arg;
	int tag = dwarf_tag(die);
	u64 address;

	walk->scopes[depth + 1] = walk->scopes[depth];
	if (tag == DW_TAG_variable && static_address(die, &address))
		remember(&walk->debug->variables, address, die);
	if (!walk->is_c && is_named_scope(tag)) {
		walk->scopes[depth + 1] = add_scope(walk->debug, die, walk->scopes[depth]);
		return tag != DW_TAG_enumeration_type;
	}
	if (walk->reach == OUTSIDE_FUNCTIONS)
		return false;
	return tag == DW_TAG_lexical_block ||
	       (tag == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration));
}

/* Read the unit that @die is in. It may also be one that has only types, or one of dwz's. */
static void read_for_data(struct debug *debug, Dwarf_Die *die, enum walk_reach reach)
{
	struct read_unit *unit = map_get(&debug->read_for_data, &die->cu);
	Dwarf_Die root;

	if (!unit || unit->is_read[reach] || !dwarf_diecu(die, &root, NULL, NULL))
		return;
	unit->is_read[reach] = true;
	die_walk(debug, &root, visit_for_data,
		 &(struct unit_walk){ .debug = debug, .reach = reach, .is_c = die_is_c(&root) });
}

/* The entry of @map for @key, once as much of the unit of @die has been read as that takes. */
static void *find_in_unit(struct debug *debug, Dwarf_Die *die, const struct map *map,
			  const void *key)
{
	void *found = map_find(map, key);

	for (int reach = 0; !found && reach < NR_WALK_REACHES; reach++) {
		read_for_data(debug, die, reach);
		found = map_find(map, key);
	}
	return found;
}

static const struct found_die *find_in_units(struct debug *debug, const struct map *map, u64 key,
					     enum walk_reach reach)
{
	size_t *next = &debug->nr_read_for_data[reach];
	const struct found_die *found = map_find(map, &key);
	Dwarf_Die root;

	while (!found && *next < debug->units.nr) {
		if (unit_root(debug, &debug->units.items[(*next)++], &root))
			read_for_data(debug, &root, reach);
		found = map_find(map, &key);
	}
	return found;
}

bool debug_variable(struct debug *debug, u64 address, Dwarf_Die *near, Dwarf_Die *variable)
{
	const struct found_die *found = NULL;

	if (near)
		found = find_in_unit(debug, near, &debug->variables, &address);
	for (int reach = 0; !found && reach < NR_WALK_REACHES; reach++)
		found = find_in_units(debug, &debug->variables, address, reach);
	if (found)
		*variable = found->die;
	return found;
}

static const struct scope *scope_of(struct debug *debug, Dwarf_Die *die)
{
	if (die_is_c(die) || !dwarf_diename(die))
		return NULL;
	return find_in_unit(debug, die, &debug->scopes, &die->addr);
}

bool debug_definition(struct debug *debug, Dwarf_Die *die, Dwarf_Die *definition)
{
	const struct scope *scope = scope_of(debug, die);
	const struct found_die *found = NULL;

	if (scope)
		found = find_in_units(debug, &debug->definitions, scope->hash, OUTSIDE_FUNCTIONS);
	if (found)
		*definition = found->die;
	return found;
}

static bool put_scopes(const struct debug *debug, size_t number, struct bytes *text)
{
	const struct scope *scope = number ? map_at(&debug->scopes, number - 1) : NULL;

	return !scope ||
	       (put_scopes(debug, scope->parent, text) && bytes_printf(text, "%s::", scope->name));
}

bool debug_put_scope(struct debug *debug, Dwarf_Die *die, struct bytes *text)
{
	const struct scope *scope;
	Dwarf_Die declaration;

	if (die_follow(die, DW_AT_specification, &declaration))
		die = &declaration;
	scope = scope_of(debug, die);
	return !scope || put_scopes(debug, scope->parent, text);
}
