// SPDX-License-Identifier: GPL-2.0
/* <pmukit/trace.h>, on recordings and on live bytes. */
#include <fcntl.h>
#include <math.h>
#include <pmukit/profile.h>
#include <wire/etm.h>

#include "asm/asm.h"
#include "base/file.h"
#include "kselftest_harness.h"

#define PROGRAM "program app\nfunction main\nnop\nbl helper\nsvc\nfunction helper\nret\n"
#define PROCESS PROGRAM "thread 101 worker pid=100\nmap app\n"
#define PATH	"start main\ntimestamp 500\natoms EE\naddress main+8\nexception call main+12\n"
#define MAIN	0x401000

static const char spe_text[] =
	"trace spe context simulated\n" PROCESS
	"load main va=0x10 pa=0x20 lat=9 issue=2 xlat=1 source=8 time=70\n"
	"bytes ff\nbranch helper target=main+8 op=return untimed\naux truncated\n";

FIXTURE(library)
{
	char dir[32];
	struct pmukit_trace *trace;
	const struct pmukit_row *row;
	struct pmukit_error err;
	struct mapped_file bytes, program;
};

FIXTURE_SETUP(library)
{
	strcpy(self->dir, "/tmp/pmukit-test-XXXXXX");
	ASSERT_NE(NULL, mkdtemp(self->dir));
	ASSERT_EQ(0, chdir(self->dir));
}

FIXTURE_TEARDOWN(library)
{
	pmukit_trace_close(self->trace);
	file_unmap(&self->bytes);
	file_unmap(&self->program);
	unlink("text");
	unlink("out");
	unlink("app");
	EXPECT_EQ(0, rmdir(self->dir));
}

static bool assemble(FIXTURE_DATA(library) * self, const char *text, enum asm_layout layout)
{
	FILE *file = fopen("text", "w");

	file_unmap(&self->bytes);
	file_unmap(&self->program);
	return file && fputs(text, file) >= 0 && !fclose(file) &&
	       !asm_file("text", "out", layout, NULL) &&
	       !file_map(&self->bytes, AT_FDCWD, "out", NULL) &&
	       !file_map(&self->program, AT_FDCWD, "app", NULL);
}

static int next(FIXTURE_DATA(library) * self)
{
	return pmukit_trace_next(self->trace, &self->row, &self->err);
}

static u64 bytes_seen(struct pmukit_trace *trace)
{
	const struct pmukit_totals *totals = pmukit_trace_totals(trace);

	return totals->decoded_bytes + totals->padding_bytes + totals->undecodable_bytes;
}

TEST_F(library, spe_recording)
{
	ASSERT_TRUE(assemble(self, spe_text, ASM_FILE));
	self->trace = pmukit_trace_open("out", NULL, &self->err);
	ASSERT_EQ(1, next(self));
	EXPECT_EQ(PMUKIT_ROW_SPE, self->row->kind);
	EXPECT_EQ(70, self->row->time);
	EXPECT_EQ(100, self->row->pid);
	EXPECT_EQ(101, self->row->tid);
	EXPECT_STREQ("worker", self->row->comm);
	EXPECT_STREQ("app", basename(self->row->program));
	EXPECT_STREQ("main", pmukit_trace_symbol(self->trace));
	EXPECT_EQ(PMUKIT_OP_LOAD, self->row->operation);
	EXPECT_EQ(0x10, self->row->va);
	EXPECT_EQ(0x20, self->row->pa);
	EXPECT_EQ(8, self->row->source);
	EXPECT_EQ(9, self->row->total_latency);
	EXPECT_EQ(2, self->row->issue_latency);
	EXPECT_EQ(1, self->row->translation_latency);
	EXPECT_EQ(UINT64_MAX, self->row->target);
	EXPECT_EQ(PMUKIT_UNKNOWN, self->row->instructions);
	ASSERT_EQ(1, next(self));
	EXPECT_EQ(UINT64_MAX, self->row->time);
	EXPECT_EQ(MAIN + 8, self->row->target);
	EXPECT_EQ(PMUKIT_UNKNOWN, self->row->total_latency);
	EXPECT_EQ(0, next(self));
	EXPECT_EQ(0, next(self));

	EXPECT_EQ(NULL, pmukit_trace_symbol(self->trace));
	EXPECT_EQ(2, pmukit_trace_totals(self->trace)->records);
	EXPECT_EQ(1, pmukit_trace_totals(self->trace)->undecodable_bytes);
	EXPECT_TRUE(pmukit_trace_totals(self->trace)->simulated);
	EXPECT_STREQ("truncated", pmukit_trace_loss(self->trace, 0)->reason);
	EXPECT_STREQ("damaged", pmukit_trace_loss(self->trace, 1)->reason);
	EXPECT_EQ(NULL, pmukit_trace_loss(self->trace, 2));
	EXPECT_EQ(-EINVAL, pmukit_trace_feed(self->trace, "", 0, 0, &self->err));
}

TEST_F(library, live_spe_a_byte_at_a_time)
{
	size_t rows = 0;

	ASSERT_TRUE(assemble(self, spe_text, ASM_BARE));
	self->trace = pmukit_trace_open_live(NULL, &self->err);
	for (size_t i = 0; i < 3 * self->bytes.size; i++) {
		ASSERT_EQ(0, pmukit_trace_feed(self->trace, self->bytes.data + i % self->bytes.size,
					       1, 0, NULL));
		for (; next(self); rows++) {
			EXPECT_EQ(rows % 2 ? MAIN + 12 : MAIN, self->row->address);
			EXPECT_EQ(101, self->row->tid);
		}
	}
	EXPECT_EQ(6, rows);
	ASSERT_EQ(0, pmukit_trace_feed(self->trace, self->bytes.data, 4, 1, NULL));
	EXPECT_EQ(0, next(self));
	EXPECT_EQ(3 * self->bytes.size + 4, bytes_seen(self->trace));
	EXPECT_EQ(3, pmukit_trace_loss(self->trace, 0)->count);
	EXPECT_STREQ("unfinished", pmukit_trace_loss(self->trace, 1)->reason);
	EXPECT_EQ(4, pmukit_trace_loss(self->trace, 1)->bytes);
}

static void expect_path(struct __test_metadata *_metadata, FIXTURE_DATA(library) * self)
{
	static const struct {
		u64 start, end;
		int branch;
	} ranges[] = {
		{ MAIN, MAIN + 8, PMUKIT_BRANCH_CALL },
		{ MAIN + 12, MAIN + 16, PMUKIT_BRANCH_RETURN },
		{ MAIN + 8, MAIN + 12, PMUKIT_BRANCH_NONE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		do {
			ASSERT_EQ(1, next(self));
		} while (self->row->kind == PMUKIT_ROW_GAP);
		EXPECT_EQ(ranges[i].start, self->row->address);
		EXPECT_EQ(ranges[i].end, self->row->end);
		EXPECT_EQ(ranges[i].branch, self->row->branch);
		EXPECT_EQ(101, self->row->tid);
		EXPECT_EQ(500, self->row->time);
		EXPECT_EQ(0, self->row->el);
	}
	ASSERT_EQ(1, next(self));
	EXPECT_EQ(PMUKIT_ROW_EXCEPTION, self->row->kind);
	EXPECT_EQ(2, self->row->exception);
}

TEST_F(library, etm_recording)
{
	struct pmukit_trace_options options = { sizeof(options), .symfs = "/" };

	ASSERT_TRUE(assemble(self, "trace etm context timestamps\n" PROCESS PATH, ASM_PIPE));
	self->trace = pmukit_trace_open("out", &options, &self->err);
	expect_path(_metadata, self);
	EXPECT_EQ(0, next(self));
	EXPECT_EQ(4, pmukit_trace_totals(self->trace)->instructions);
}

TEST_F(library, a_row_has_its_location_and_its_callers)
{
	struct pmukit_trace_options options = { sizeof(options), .flags = PMUKIT_TRACE_STACKS };
	const struct pmukit_location *location;

	ASSERT_TRUE(assemble(self, "trace etm context timestamps\n" PROCESS PATH, ASM_PIPE));
	self->trace = pmukit_trace_open("out", &options, &self->err);
	do {
		ASSERT_EQ(1, next(self));
	} while (self->row->address != MAIN + 12);
	location = pmukit_trace_location(self->trace, 0);
	EXPECT_STREQ("helper", location->symbol);
	EXPECT_STREQ("app", basename(location->program));
	location = pmukit_trace_location(self->trace, 1);
	EXPECT_STREQ("main", location->symbol);
	EXPECT_EQ(MAIN + 4, location->address);
	EXPECT_EQ(NULL, pmukit_trace_location(self->trace, 2));
}

TEST_F(library, a_profile_is_read_by_name)
{
	struct pmukit_profile *profile;

	ASSERT_TRUE(assemble(self, "trace etm context timestamps\n" PROCESS PATH, ASM_PIPE));
	self->trace = pmukit_trace_open("out", NULL, &self->err);
	EXPECT_EQ(NULL, pmukit_profile_new(self->trace, "colour", NULL, &self->err));
	EXPECT_EQ(EINVAL, self->err.code);
	profile = pmukit_profile_new(self->trace, "symbol", NULL, &self->err);
	ASSERT_NE(NULL, profile);
	EXPECT_EQ(2, pmukit_profile_rows(profile));
	EXPECT_STREQ("main", pmukit_profile_text(profile, 0, "symbol"));
	EXPECT_TRUE(pmukit_profile_number(profile, 0, "count") == 3);
	EXPECT_TRUE(isnan(pmukit_profile_number(profile, 2, "count")));
	EXPECT_EQ(NULL, pmukit_profile_text(profile, 0, "colour"));
	pmukit_profile_free(profile);
	expect_path(_metadata, self);
}

/* One instruction at a time, which is the least that a callback may give. */
static size_t read_memory(void *arg, int32_t tid, uint64_t address, void *buffer, size_t size)
{
	const struct mapped_file *program = arg;

	if (tid != 101 || address < MAIN || address >= MAIN + 16 || size < 4)
		return 0;
	memcpy(buffer, program->data + 0x1000 + address - MAIN, 4);
	return 4;
}

static struct pmukit_etm_source etm_source(FIXTURE_DATA(library) * self, u32 trace_id, u32 flags)
{
	return (struct pmukit_etm_source){
		.size = sizeof(struct pmukit_etm_source),
		.read_memory = read_memory,
		.arg = &self->program,
		.trcconfigr = ETM_TRCCONFIGR_CONTEXT_ID | ETM_TRCCONFIGR_TIMESTAMP,
		.trcidr0 = 0x28000ea1,
		.trcidr1 = 0x4100f443,
		.trcidr2 = 0x20001088,
		.trace_id = trace_id,
		.flags = flags,
	};
}

static void check_live_etm(struct __test_metadata *_metadata, FIXTURE_DATA(library) * self,
			   u32 trace_id, u32 flags)
{
	struct pmukit_etm_source source = etm_source(self, trace_id, flags);
	const u8 *bytes = self->bytes.data;

	pmukit_trace_close(self->trace);
	self->trace = pmukit_trace_open_live(&source, &self->err);
	for (int chunk = 0; chunk < 3; chunk++) {
		ASSERT_EQ(0, pmukit_trace_feed(self->trace, bytes, 21, 0, NULL));
		ASSERT_EQ(0, next(self));
		ASSERT_EQ(0, pmukit_trace_feed(self->trace, bytes + 21, self->bytes.size - 21, 1,
					       NULL));
		expect_path(_metadata, self);
		expect_path(_metadata, self);
		ASSERT_EQ(0, next(self));
	}
	EXPECT_EQ(18, pmukit_trace_totals(self->trace)->ranges);
	EXPECT_EQ(3 * self->bytes.size, bytes_seen(self->trace));
}

TEST_F(library, live_etm_in_frames_with_a_barrier)
{
	ASSERT_TRUE(assemble(self, "trace etm context timestamps\n" PROCESS PATH "barrier\n" PATH,
			     ASM_BARE));
	check_live_etm(_metadata, self, 0x10, 0);
	check_live_etm(_metadata, self, 0x10, PMUKIT_TRACE_OPENCSD);
	EXPECT_STREQ("overflow", pmukit_trace_loss(self->trace, 0)->reason);
}

TEST_F(library, live_etm_with_no_frames)
{
	ASSERT_TRUE(assemble(self, "trace etm unframed context timestamps\n" PROCESS PATH PATH,
			     ASM_BARE));
	check_live_etm(_metadata, self, 0, 0);
	EXPECT_EQ(NULL, pmukit_trace_loss(self->trace, 0));
}

TEST_F(library, live_bytes_give_the_rows_of_a_file_and_its_gaps)
{
	static const char text[] = "trace etm unframed context timestamps\n" PROCESS
				   "bytes f7 f7\n" PATH "overflow\n" PATH;
	struct pmukit_etm_source source = etm_source(self, 0, 0);
	char kinds[2][32] = {};

	for (int live = 0; live < 2; live++) {
		ASSERT_TRUE(assemble(self, text, live ? ASM_BARE : ASM_PIPE));
		pmukit_trace_close(self->trace);
		self->trace = live ? pmukit_trace_open_live(&source, NULL) :
				     pmukit_trace_open("out", NULL, NULL);
		ASSERT_EQ(0, live ? pmukit_trace_feed(self->trace, self->bytes.data,
						      self->bytes.size, 1, NULL) :
				    0);
		for (size_t i = 0; i < sizeof(kinds[live]) - 1 && next(self) > 0; i++)
			kinds[live][i] = '0' + self->row->kind;
	}
	EXPECT_STREQ(kinds[0], kinds[1]);
	EXPECT_NE(NULL, strchr(kinds[1], '0' + PMUKIT_ROW_GAP));
}

TEST_F(library, refusals)
{
	struct {
		struct pmukit_trace_options options;
		u64 newer;
	} given = { { .size = sizeof(given) }, 1 };
	struct pmukit_etm_source source = { .size = sizeof(source) };

	EXPECT_EQ(NULL, pmukit_trace_open("absent", &given.options, &self->err));
	EXPECT_EQ(E2BIG, self->err.code);
	given.newer = 0;
	EXPECT_EQ(NULL, pmukit_trace_open("absent", &given.options, &self->err));
	EXPECT_EQ(ENOENT, self->err.code);
	given.options.flags = BIT(40);
	EXPECT_EQ(NULL, pmukit_trace_open("absent", &given.options, &self->err));
	EXPECT_EQ(E2BIG, self->err.code);
	given.options.size = 0;
	EXPECT_EQ(NULL, pmukit_trace_open("absent", &given.options, &self->err));
	EXPECT_EQ(EINVAL, self->err.code);
	EXPECT_EQ(NULL, pmukit_trace_open_live(&source, NULL));
	source.read_memory = read_memory;
	source.trace_id = 0x70;
	EXPECT_EQ(NULL, pmukit_trace_open_live(&source, NULL));
}

TEST_HARNESS_MAIN
