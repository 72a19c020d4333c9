/* SPDX-License-Identifier: MIT */
/* The stages that turn terms and modifiers into an event. Errors carry a column. */
#ifndef EVENT_BUILD_H
#define EVENT_BUILD_H

#include "event/event.h"
#include "event/name.h"
#include "event/scan.h"

#define NO_VENDOR_TABLES \
	"The vendor event tables built into perf are out of scope: give such an event by its fields"

/* An event with no terms, or NULL if memory ran out. */
struct pmukit_event *event_new(struct pmukit_pmu *pmu);
void event_free(struct pmukit_event *event);

/* 0 if @value fits @format, which is called @name. */
int event_check_value(const struct format *format, const char *name, u64 value,
		      struct pmukit_error *err);
/* Replace the bits of @format, and remember who did. */
void event_write(struct pmukit_event *event, struct format format, u64 value,
		 enum pmukit_setter setter);
/* Say that @pmu has no field @name, and suggest one, or with @any_term any term; -ENOENT. */
int no_such_field(const struct pmukit_pmu *pmu, const char *name, bool any_term,
		  struct pmukit_error *err);

/* Whether @name is an alias of @pmu, or a common event that it counts. */
bool pmu_has_event(const struct pmukit_pmu *pmu, const char *name);

/* Apply @terms, then the alias that @alias names unless that is NULL. */
int event_apply_terms(struct pmukit_event *event, const struct terms *terms,
		      const struct token *alias, struct pmukit_error *err);

/* Apply the letters of @token to an event, or to the @nr members of a group. */
int event_apply_modifiers(struct pmukit_event **events, size_t nr, const struct token *token,
			  bool of_group, struct pmukit_error *err);
bool are_modifiers(const char *text);
/* Append the modifiers that @attr shows, and clear their bits. False if memory ran out. */
bool modifiers_print(union event_attr *attr, struct bytes *out);

/* The terms that every PMU takes: whole words, period=, name= and so on. */
bool is_builtin(const char *name, bool any_case);
void builtin_offer(struct nearest *nearest);
int builtin_apply(struct pmukit_event *event, const struct term *term, enum pmukit_setter setter,
		  struct pmukit_error *err);

/* One of the kernel's own events, which has a name without being in sysfs. */
struct common_event {
	u32 type;
	u64 config;
};

bool common_event_find(const char *name, struct common_event *common);
/* The usual name of a hardware or software event, or NULL. */
const char *common_event_name(const struct common_event *common);
void common_event_offer(struct nearest *nearest);
bool common_event_suits(const struct common_event *common, const struct pmukit_pmu *pmu);
void common_event_apply(struct pmukit_event *event, const struct common_event *common,
			enum pmukit_setter setter);

#endif /* EVENT_BUILD_H */
