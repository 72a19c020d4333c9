// SPDX-License-Identifier: GPL-2.0
/* One tracer's stream, through the fast path and OpenCSD. The first byte describes the tracer. */
#include "selftests/host/etm_run.h"
#include "selftests/random.h"

#define CODE_START 0x400000
#define CODE_SIZE  0x3000

enum {
	IS_V3 = 0x01,
	IS_ETE_OR_PTM = 0x02,
	HAS_RETURN_STACK = 0x04,
	SPECULATES = 0x08, /* for ETMv3 and PTM: counts cycles */
	HAS_Q = 0x10,
	HAS_COMMITS = 0x20,
	SMALL_STEPS = 0x40,
	DUMPS = 0x80,
};

/* Short branches of each kind, among random words. */
static const u8 *make_code(void)
{
	static const u32 branches[] = { 0x14000003, 0x17fffffc, 0x94000009, 0x54000081,
					0xd65f03c0, 0xd63f0040, 0xd5033fdf, 0xeafffffd };
	static u8 code[CODE_SIZE];
	u64 random = 0;

	for (size_t at = 0; at < CODE_SIZE && !code[CODE_SIZE - 1]; at += sizeof(u32)) {
		u64 word = random_next(&random);

		put_le32(code + at, word % 3 ? word >> 32 : branches[word % ARRAY_SIZE(branches)]);
	}
	return code;
}

static struct etm_tracer make_v3_tracer(u8 choice)
{
	struct etm_tracer tracer = {
		.config = ETM_ETMCR_TIMESTAMP | ETM_ETMCR_CONTEXT_ID,
		.etmidr = choice & IS_ETE_OR_PTM ? 0x411cf312 : 0x410cf250,
		.etmccer = 0x344008f2,
	};

	tracer.config |= choice & SPECULATES ? ETM_ETMCR_CYCLE_COUNT : 0;
	tracer.config |= choice & HAS_RETURN_STACK ? ETM_ETMCR_RETURN_STACK : 0;
	etm_tracer_v3(&tracer);
	return tracer;
}

static struct etm_tracer make_v4_tracer(u8 choice)
{
	struct etm_tracer tracer = {
		.config = ETM_TRCCONFIGR_TIMESTAMP | ETM_TRCCONFIGR_CONTEXT_ID,
		.trcidr0 = ETM_DEFAULT_TRCIDR0 | ETM_TRCIDR0_QSUPP,
		.trcidr1 = ETM_DEFAULT_TRCIDR1,
		.trcidr2 = ETM_DEFAULT_TRCIDR2,
		.trcidr8 = choice & SPECULATES ? 12 : 0,
		.trcdevarch = choice & IS_ETE_OR_PTM ? 0x47735a13 : 0,
	};

	tracer.config |= choice & HAS_RETURN_STACK ? ETM_TRCCONFIGR_RETURN_STACK : 0;
	tracer.config |= choice & HAS_Q ? GENMASK(14, 13) : 0;
	tracer.trcidr0 &= choice & HAS_COMMITS ? ~ETM_TRCIDR0_COMMOPT : ~0u;
	etm_tracer_v4(&tracer);
	return tracer;
}

static int ignore_text(void *arg, size_t offset, const char *text)
{
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct etm_run rows = { .code = { CODE_START, CODE_SIZE, make_code(), NULL } };
	struct etm_run counts, opencsd;
	struct etm_stream stream;
	struct etm_tracer tracer;
	u64 address;

	if (!size)
		return 0;
	tracer = data[0] & IS_V3 ? make_v3_tracer(data[0]) : make_v4_tracer(data[0]);
	stream = (struct etm_stream){ &tracer, data + 1, size - 1, ETM_NO_ADDRESS, false };
	rows.step = data[0] & SMALL_STEPS ? 7 : 4096;
	counts = rows;
	counts.counting = true;
	opencsd = rows;
	opencsd.opencsd = true;
	etm_run(&rows, &stream);
	etm_run(&counts, &stream);
	etm_run(&opencsd, &stream);
	if (run_total_bytes(&rows) != stream.size || run_total_bytes(&opencsd) != stream.size ||
	    !same_bytes(&rows, &counts) || !same_counts(&rows, &counts))
		abort();
	if (etm_suits_fast_path(&tracer))
		etm_find_restart(&tracer, stream.bytes, stream.size, &address);
	if (data[0] & DUMPS)
		etm_dump(&stream, ignore_text, NULL);
	etm_run_free(&rows);
	etm_run_free(&counts);
	etm_run_free(&opencsd);
	return 0;
}
