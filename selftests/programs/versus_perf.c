// SPDX-License-Identifier: GPL-2.0
/*
 * versus_perf SEED LAYOUTS STRINGS: for each random layout, give the same random event strings to
 * the library and to "perf stat", and compare the attributes. A seccomp filter hands us each of
 * perf's perf_event_open() calls, so we see what the kernel would, and no event is really opened.
 */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/event.h"
#include "selftests/random_events.h"

/* Only perf for arm64 knows that fields replace on the last two. */
static const char *const pmus[] = { "plain",	 "box_0",  "box_1", "uncore_box_1a2",
#ifdef __aarch64__
				    "arm_spe_0", "cs_etm",
#endif
				    NULL };

struct attrs {
	union event_attr *items;
	size_t nr;
	size_t room;
};

struct batch {
	ARRAY(char *) argv;
	struct attrs ours;
	ARRAY(const char *) sources; /* the string of each of ours */
};

static int listener;

static void trap_opens(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(code), code };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			   &program);
	if (listener < 0)
		err(1, "seccomp");
}

/* Keep the attribute, unless perf is only probing the kernel, and answer with /dev/zero. */
static void answer_open(struct attrs *theirs)
{
	struct seccomp_notif_addfd answer = { .flags = SECCOMP_ADDFD_FLAG_SEND };
	struct seccomp_notif call = {};
	u8 bytes[sizeof(union event_attr)];
	char path[32];
	int memory;

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
		return;
	sprintf(path, "/proc/%u/mem", call.pid);
	memory = open(path, O_RDONLY);
	if (pread(memory, bytes, sizeof(bytes), call.data.args[0]) < PERF_ATTR_SIZE_VER0)
		err(1, "%s", path);
	close(memory);
	if (get_le64(bytes + offsetof(struct perf_event_attr, read_format)))
		attr_import(array_add(theirs), bytes, min(get_le32(bytes + 4), sizeof(bytes)));
	answer.id = call.id;
	answer.srcfd = open("/dev/zero", O_RDONLY);
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &answer) < 0)
		err(1, "cannot answer perf");
	close(answer.srcfd);
}

/* Its messages go to perf.log. Its status says nothing, as /dev/zero gives it no counts. */
static void run_perf(struct batch *batch, struct attrs *theirs)
{
	struct pollfd waits[2] = { { listener, POLLIN, 0 }, { -1, POLLIN, 0 } };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	*array_add(&batch->argv) = strdup("true");
	array_add(&batch->argv);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "perf.log",
					 O_WRONLY | O_CREAT | O_TRUNC, 0644);
	errno = posix_spawnp(&pid, "perf", &actions, NULL, batch->argv.items, environ);
	if (errno)
		err(1, "perf");
	posix_spawn_file_actions_destroy(&actions);
	waits[1].fd = syscall(SYS_pidfd_open, pid, 0);
	while (poll(waits, 2, -1) > 0 && !waits[1].revents)
		answer_open(theirs);
	close(waits[1].fd);
	waitpid(pid, NULL, 0);
}

/* False if the library refuses @text. */
static bool batch_add(struct batch *batch, struct pmukit_sysfs *sysfs, const char *text)
{
	struct pmukit_events *events = pmukit_events_parse(sysfs, text, NULL);
	char *copy = strdup(text);

	if (!batch->argv.nr) {
		*array_add(&batch->argv) = strdup("perf");
		*array_add(&batch->argv) = strdup("stat");
	}
	*array_add(&batch->argv) = strdup("-e");
	*array_add(&batch->argv) = copy;
	for (size_t i = 0; events && i < events->list.nr; i++) {
		*array_add(&batch->ours) = events->list.items[i]->attr;
		*array_add(&batch->sources) = copy;
	}
	pmukit_events_free(events);
	return events;
}

static void batch_free(struct batch *batch)
{
	array_for_each(arg, &batch->argv)
		free(*arg);
	array_free(&batch->argv);
	array_free(&batch->ours);
	array_free(&batch->sources);
}

static void compare(const char *text, const union event_attr *ours, const union event_attr *theirs)
{
	/* exclude_user to exclude_idle, precise_ip, exclude_host and exclude_guest */
	u64 modifiers = GENMASK(7, 4) | GENMASK(16, 15) | GENMASK(20, 19);

	if (ours->perf.type != theirs->perf.type)
		errx(1, "%s: type %u, but perf has %u", text, ours->perf.type, theirs->perf.type);
	if ((ours->words[ATTR_FLAGS] ^ theirs->words[ATTR_FLAGS]) & modifiers)
		errx(1, "%s: flags 0x%" PRIx64 ", but perf has 0x%" PRIx64, text,
		     ours->words[ATTR_FLAGS], theirs->words[ATTR_FLAGS]);
	for (size_t i = 0; i < NR_CONFIGS; i++) {
		unsigned int word = attr_configs[i];

		if (ours->words[word] != theirs->words[word])
			errx(1, "%s: %s is 0x%" PRIx64 ", but perf has 0x%" PRIx64, text,
			     attr_word_name(word), ours->words[word], theirs->words[word]);
	}
}

static size_t expect_agreement(struct batch *batch)
{
	struct attrs theirs = {};
	size_t nr = batch->ours.nr;

	run_perf(batch, &theirs);
	if (!theirs.nr)
		errx(1, "perf refuses a string that the library takes; see perf.log");
	for (size_t i = 0; i < min(nr, theirs.nr); i++)
		compare(batch->sources.items[i], &batch->ours.items[i], &theirs.items[i]);
	if (theirs.nr != nr)
		errx(1, "%zu events, but perf has %zu", nr, theirs.nr);
	array_free(&theirs);
	batch_free(batch);
	return nr;
}

/* One more than the maximum of a field. */
static void expect_refusal(struct layout *layout, struct pmukit_sysfs *sysfs)
{
	unsigned int field = roll(layout, LAYOUT_FIELDS);
	u64 most = format_max(&layout->fields[field]);
	struct attrs theirs = {};
	struct batch batch = {};
	char text[64];

	sprintf(text, "plain/f%u=0x%s%" PRIx64 "/", field,
		most == UINT64_MAX ? "1000000000000000" : "", most + 1);
	batch_add(&batch, sysfs, text);
	run_perf(&batch, &theirs);
	if (batch.ours.nr || theirs.nr)
		errx(1, "%s is not refused by both", text);
	batch_free(&batch);
}

static void random_string(struct layout *layout, struct bytes *out)
{
	static const char *const patterns[] = { "box", "box_", "b?x_[01]", "uncore_box_1", "*_1*" };
	const char *pmu = pmus[roll(layout, ARRAY_SIZE(pmus) - 1)];
	unsigned int form = roll(layout, 10);

	if (form == 0) {
		bytes_printf(out, "{");
		add_event(layout, out, pmu);
		bytes_printf(out, "%s,", roll(layout, 2) ? random_modifiers(layout) : "");
		add_event(layout, out, pmu);
		bytes_printf(out, "}:%s", random_modifiers(layout));
		return;
	}
	if (form == 1)
		pmu = patterns[roll(layout, ARRAY_SIZE(patterns))];
	add_event(layout, out, form == 2 ? NULL : pmu);
	bytes_printf(out, "%s", roll(layout, 3) ? "" : random_modifiers(layout));
}

static void add_common_events(struct batch *batch, struct pmukit_sysfs *sysfs)
{
	static const char *const strings[] = {
		"cycles,instructions:u,cache-references,cache-misses,branches,branch-misses",
		"bus-cycles,ref-cycles,idle-cycles-frontend,stalled-cycles-backend,CPU-CYCLES",
		"cpu-clock,task-clock,faults,cs,migrations,minor-faults,major-faults,dummy:u",
		"alignment-faults,emulation-faults,cgroup-switches,software/config=2/,1:3",
		"L1-dcache-load-misses,L1-icache-prefetches,LLC-stores,dTLB-miss,iTLB-loads",
		"branch-load-misses,node-speculative-read-refs,r1a8:k,cpu-clock/config1=5/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (!batch_add(batch, sysfs, strings[i]))
			errx(1, "the library refuses %s", strings[i]);
	}
}

static size_t try_layout(u64 seed, unsigned long nr_strings)
{
	struct layout layout = { .random = seed };
	struct pmukit_sysfs *sysfs;
	struct batch batch = {};
	struct bytes text = {};
	struct tree tree;
	size_t nr_events;

	tree_make(&tree);
	layout_make(&layout, &tree, pmus, 1000);
	tree_put(&tree, "1", "software/type");
	tree_put(&tree, "0", "../../../" SYSFS_ONLINE_CPUS);
	setenv("SYSFS_PATH", tree.root, 1);
	sysfs = tree_open(&tree);
	for (; nr_strings; nr_strings--, text.nr = 0) {
		random_string(&layout, &text);
		if (!batch_add(&batch, sysfs, (char *)text.items))
			errx(1, "the library refuses %s in %s", text.items, tree.root);
	}
	add_common_events(&batch, sysfs);
	nr_events = expect_agreement(&batch);
	expect_refusal(&layout, sysfs);
	array_free(&text);
	pmukit_sysfs_close(sysfs);
	tree_remove(&tree);
	return nr_events;
}

int main(int argc, char **argv)
{
	unsigned long nr_layouts, nr_strings;
	size_t nr_events = 0;

	if (argc != 4)
		errx(2, "usage: versus_perf SEED LAYOUTS STRINGS");
	nr_layouts = strtoul(argv[2], NULL, 0);
	nr_strings = strtoul(argv[3], NULL, 0);
	trap_opens();
	for (unsigned long i = 0; i < nr_layouts; i++)
		nr_events += try_layout(strtoull(argv[1], NULL, 0) + i, nr_strings);
	printf("%lu random strings over %lu layouts agree with perf, in %zu events\n",
	       nr_layouts * nr_strings, nr_layouts, nr_events);
	return 0;
}
