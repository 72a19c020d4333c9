// SPDX-License-Identifier: MIT
#include "event/select.h"
#include "event/sysfs.h"

struct search {
	const struct selection *selection;
	size_t added;
	bool failed;
	/* The first refusal, which is from the PMU that fits the name best. */
	struct pmukit_error failure;
	bool fatal;
};

static void note_failure(struct search *search, bool fatal)
{
	search->failure.column = search->failure.column ?: search->selection->name->column;
	search->failed = true;
	search->fatal |= fatal;
}

/* Only the first refusal is put into words, which would be slow over hundreds of PMUs. */
static struct pmukit_error *room_for_failure(struct search *search)
{
	return search->failed ? NULL : &search->failure;
}

/* Takes @event, which is NULL if memory ran out. */
static void try_event(struct search *search, struct pmukit_event *event, const struct token *alias)
{
	const struct selection *selection = search->selection;
	struct pmukit_events *events = selection->events;
	int ret = -ENOMEM;

	if (event && array_reserve(&events->list, 1))
		ret = event_apply_terms(event, selection->terms, alias, room_for_failure(search));
	if (!ret && events->list.nr < MAX_EVENTS) {
		events->list.items[events->list.nr++] = event;
		search->added++;
		return;
	}
	if (!ret)
		error_set(&search->failure, E2BIG, "the string gives over %d events", MAX_EVENTS);
	else if (ret == -ENOMEM)
		error_nomem(&search->failure);
	note_failure(search, !ret || ret == -ENOMEM);
	event_free(event);
}

static void try_pmu(struct search *search, struct pmukit_pmu *pmu, const struct token *alias)
{
	if (pmu_load(pmu, room_for_failure(search)))
		note_failure(search, false);
	else
		try_event(search, event_new(pmu), alias);
}

enum match {
	MATCH_PATTERN,
	MATCH_PATTERN_IN_ANY_CASE,
	MATCH_EVENT,
};

static bool matches(struct pmukit_pmu *pmu, const char *name, enum match match)
{
	bool usable = !pmu_load(pmu, NULL);

	if (match == MATCH_EVENT)
		return usable && pmu_has_event(pmu, name);
	return pmu_matches(pmu, name, match == MATCH_PATTERN_IN_ANY_CASE);
}

static bool is_over(const struct search *search)
{
	return search->added || search->fatal;
}

/* Core PMUs come first, as in perf. */
static void try_matches(struct search *search, enum match match)
{
	const struct token *name = search->selection->name;

	if (is_over(search))
		return;
	for (int core = 1; core >= 0; core--) {
		array_for_each(pmu, &search->selection->sysfs->pmus) {
			pmu_load(*pmu, NULL);
			if ((*pmu)->is_core == core && matches(*pmu, name->text, match))
				try_pmu(search, *pmu, match == MATCH_EVENT ? name : NULL);
		}
	}
}

/* An event of a PMU that the kernel may have though sysfs does not show it. */
static struct pmukit_event *new_event_off_sysfs(struct pmukit_sysfs *sysfs, u32 type)
{
	bool is_core = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ||
		       type == PERF_TYPE_RAW;
	const char *name = type == PERF_TYPE_SOFTWARE ? "software" : "unknown";
	struct pmukit_pmu *pmu = pmu_new(is_core ? "cpu" : name, is_core ? PERF_TYPE_RAW : type);
	struct pmukit_event *event = pmu ? event_new(pmu) : NULL;

	if (!event) {
		pmu_free(pmu);
		return NULL;
	}
	pmu->sysfs = sysfs;
	pmu->is_core = is_core;
	pmu->off_sysfs = true;
	return event;
}

static void try_common_event(struct search *search)
{
	const struct selection *selection = search->selection;
	struct common_event common;

	if (is_over(search) || !common_event_find(selection->name->text, &common))
		return;
	array_for_each(pmu, &selection->sysfs->pmus) {
		if (!pmu_load(*pmu, NULL) && common_event_suits(&common, *pmu))
			return;
	}
	try_event(search, new_event_off_sysfs(selection->sysfs, common.type), selection->name);
}

bool event_exists(struct pmukit_sysfs *sysfs, const char *name)
{
	struct common_event common;

	array_for_each(pmu, &sysfs->pmus) {
		if (matches(*pmu, name, MATCH_EVENT))
			return true;
	}
	return common_event_find(name, &common);
}

static int no_such_event(const struct selection *selection, struct pmukit_error *err)
{
	const char *name = selection->name->text;
	struct nearest nearest = { .typed = name };

	common_event_offer(&nearest);
	array_for_each(pmu, &selection->sysfs->pmus) {
		if (pmu_matches(*pmu, name, true))
			return error_set(
				err, EINVAL,
				"missing '/': '%.80s' is a PMU, so write %.80s// or %.80s/TERMS/",
				name, name, name);
		array_for_each(alias, &(*pmu)->aliases)
			nearest_offer(&nearest, alias->name);
	}
	if (nearest.best)
		return error_set(
			err, ENOENT,
			"no PMU has an event '%.80s'; did you mean '%s'? " NO_VENDOR_TABLES, name,
			nearest.best);
	return error_set(err, ENOENT, "no PMU has an event '%.80s'. " NO_VENDOR_TABLES, name);
}

static int conclude(struct search *search, struct pmukit_error *err)
{
	const struct selection *selection = search->selection;
	const char *name = selection->name->text;

	if (search->added && !search->fatal)
		return 0;
	if (!search->failed) {
		/* Only perf's tables have names with a dot, such as inst_retired.any. */
		if (selection->has_slashes && !strchr(name, '.'))
			sysfs_no_pmu(selection->sysfs, name, &search->failure);
		else
			no_such_event(selection, &search->failure);
		search->failure.column = selection->name->column;
	}
	if (err)
		*err = search->failure;
	return -search->failure.code;
}

static void search_start(struct search *search, const struct selection *selection)
{
	/* Not an initialiser, which would clear the whole message for every event. */
	search->selection = selection;
	search->added = 0;
	search->failed = false;
	search->fatal = false;
}

/* The first step that gives an event ends the search. */
int select_by_name(const struct selection *selection, struct pmukit_error *err)
{
	const char *name = selection->name->text;
	struct pmukit_pmu *pmu;
	struct search search;

	search_start(&search, selection);
	if (selection->has_slashes) {
		pmu = sysfs_find_exactly(selection->sysfs, name);
		if (pmu)
			try_pmu(&search, pmu, NULL);
		try_matches(&search, MATCH_PATTERN);
	}
	try_matches(&search, MATCH_EVENT);
	try_common_event(&search);
	if (selection->has_slashes && !search.added && !search.failed) {
		int ret = sysfs_find_in_any_case(selection->sysfs, name, &pmu, &search.failure);

		if (ret)
			note_failure(&search, false);
		else if (pmu)
			try_pmu(&search, pmu, NULL);
		else
			try_matches(&search, MATCH_PATTERN_IN_ANY_CASE);
	}
	return conclude(&search, err);
}

int select_by_type(const struct selection *selection, u32 type, u64 config,
		   struct pmukit_error *err)
{
	struct pmukit_pmu *found = NULL;
	struct pmukit_event *event;
	struct search search;

	array_for_each(pmu, &selection->sysfs->pmus) {
		if (!found && !pmu_load(*pmu, NULL) && (*pmu)->type == type)
			found = *pmu;
	}
	event = found ? event_new(found) : new_event_off_sysfs(selection->sysfs, type);
	if (event) {
		event->attr.perf.type = type;
		event_write(event, FORMAT_OF_WORD(ATTR_CONFIG), config, PMUKIT_SET_BY_USER);
	}
	search_start(&search, selection);
	try_event(&search, event, NULL);
	return conclude(&search, err);
}
