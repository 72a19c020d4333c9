// SPDX-License-Identifier: GPL-2.0
/* A random walk through random code, compressed by <wire/etm_compress.h> and decoded by OpenCSD. */
#include <opencsd/c_api/opencsd_c_api.h>
#include <wire/etm_compress.h>

#include "selftests/random.h"

#include <kselftest_harness.h>

#define CODE_WORDS 0x10000
#define NR_BLOCKS  30000
#define NOP	   0xd503201f

/* The same code lies at each, so that every size of address comes up. */
static const u64 bases[] = { 0x400000, 0x7000000, 0xffff80400000, 0xffff87000000 };
static u32 code[CODE_WORDS];

struct walk {
	struct etm_compressor compressor;
	u64 seed, pc, time;
	u64 calls[64];
	unsigned int depth;
	u8 trace[NR_BLOCKS * 2 * ETM_COMPRESS_MAX], *end;
	struct {
		u64 start, end;
	} ranges[NR_BLOCKS];
	size_t nr_ranges, nr_decoded, nr_wrong;
	u64 instructions, decoded_cycles, decoded_time;
	unsigned int packets[256];
};

static u32 random_instruction(u64 *seed, long at)
{
	static const u32 fixed[] = { 0xd63f0000, 0xd65f03c0, 0xd65f03c0, 0xd61f0000, 0xd5033fdf };
	long offset = (at + random_below(seed, 200)) % CODE_WORDS - at;
	u64 kind = random_below(seed, 40);

	if (at == CODE_WORDS - 1)
		return fixed[1];
	if (kind < ARRAY_SIZE(fixed))
		return fixed[kind];
	if (kind < 8)
		return (kind == 7 ? 0x14000000 : 0x94000000) | (offset & 0x3ffffff);
	return kind < 28 ? 0x54000000 | (offset & 0x7ffff) << 5 : NOP;
}

static u32 fetch(u64 pc)
{
	return code[pc / A64_INSN_SIZE % CODE_WORDS];
}

static u64 random_address(struct walk *w)
{
	u64 kind = random_below(&w->seed, 8);

	if (kind < 2)
		return w->compressor.history[kind + 1] ?: w->pc;
	if (kind < 5)
		return w->pc ^ random_below(&w->seed, 64 << 2 * kind) * A64_INSN_SIZE % 0x20000;
	return bases[random_below(&w->seed, ARRAY_SIZE(bases))] +
	       random_below(&w->seed, CODE_WORDS) * A64_INSN_SIZE;
}

static struct etm_block next_block(struct walk *w)
{
	struct etm_block block = { .start = w->pc, .pc = w->pc };
	struct a64_flow flow;

	while (fetch(block.pc) == NOP)
		block.pc += A64_INSN_SIZE;
	flow = a64_classify(fetch(block.pc));
	block.taken = !flow.conditional || random_below(&w->seed, 3);
	block.direct = flow.kind == A64_DIRECT;
	block.indirect = flow.kind == A64_INDIRECT;
	block.link = flow.link;
	block.next = block.pc + (block.direct && block.taken ? flow.offset : A64_INSN_SIZE);
	if (block.indirect)
		block.next = flow.returns && w->depth ? w->calls[--w->depth] : random_address(w);
	if (block.link && w->depth < ARRAY_SIZE(w->calls))
		w->calls[w->depth++] = block.pc + A64_INSN_SIZE;
	return block;
}

static void put_position(struct walk *w, bool sync, bool trace_on)
{
	const struct etm_context context = { .info = ETM_CONTEXT_AARCH64 | ETM_CONTEXT_HAS_ID };

	if (sync)
		w->end = etm_compress_sync(&w->compressor, w->end);
	if (trace_on)
		w->end = etm_compress_trace_on(&w->compressor, w->end);
	w->end = etm_compress_position(&w->compressor, w->end, w->pc, &context);
	w->time += random_next(&w->seed) >> (20 + random_below(&w->seed, 44));
	w->end = etm_compress_timestamp(&w->compressor, w->end, w->time);
}

static void add_range(struct walk *w, u64 end)
{
	if (end == w->pc)
		return;
	w->ranges[w->nr_ranges].start = w->pc;
	w->ranges[w->nr_ranges++].end = end;
	w->instructions += (end - w->pc) / A64_INSN_SIZE;
}

static void step(struct walk *w)
{
	u64 chance = random_below(&w->seed, 200);
	struct etm_block block;

	if (chance < 2)
		put_position(w, true, false);
	block = next_block(w);
	if (chance < 197) {
		add_range(w, block.pc + A64_INSN_SIZE);
		w->end = etm_compress_block(&w->compressor, w->end, &block);
		w->pc = block.next;
		return;
	}
	add_range(w, block.pc);
	w->end = etm_compress_exception(&w->compressor, w->end, ETM_EXC_IRQ, w->pc, block.pc);
	w->pc = random_address(w);
	put_position(w, chance == 199, true);
}

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index, u8 id,
				       const ocsd_generic_trace_elem *element)
{
	struct walk *w = (struct walk *)context;

	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
		size_t n = w->nr_decoded++ % NR_BLOCKS;

		w->nr_wrong += w->ranges[n].start != element->st_addr ||
			       w->ranges[n].end != element->en_addr;
	} else if (element->elem_type == OCSD_GEN_TRC_ELEM_CYCLE_COUNT) {
		w->decoded_cycles += element->cycle_count;
	} else if (element->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP) {
		w->decoded_time = element->timestamp;
	}
	return OCSD_RESP_CONT;
}

static void on_packet(const void *context, ocsd_datapath_op_t op, ocsd_trc_index_t index,
		      const void *packet, u32 size, const u8 *bytes)
{
	struct walk *w = (struct walk *)context;

	if (op == OCSD_OP_DATA && size)
		w->packets[bytes[0]]++;
}

static bool decode(struct walk *w)
{
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = ETM_DEFAULT_TRCIDR0,
		.reg_idr1 = ETM_DEFAULT_TRCIDR1,
		.reg_idr2 = ETM_DEFAULT_TRCIDR2,
		.reg_configr = ETM_TRCCONFIGR_CONTEXT_ID | ETM_TRCCONFIGR_CYCLE_COUNT |
			       (w->compressor.return_stack ? ETM_TRCCONFIGR_RETURN_STACK : 0),
		.reg_traceidr = 0x10,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	u32 used = 0;
	int failed;
	u8 id;

	failed = ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER,
					&config, &id) ||
		 ocsd_dt_set_gen_elem_outfn(tree, on_element, w) ||
		 ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON, on_packet, w);
	for (size_t i = 0; i < ARRAY_SIZE(bases); i++)
		failed |= ocsd_dt_add_buffer_mem_acc(tree, bases[i], OCSD_MEM_SPACE_ANY, (u8 *)code,
						     sizeof(code));
	failed |= ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, w->end - w->trace, w->trace, &used);
	failed |= ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	ocsd_destroy_dcd_tree(tree);
	return !failed && used == w->end - w->trace;
}

static struct walk *round_trip(struct __test_metadata *_metadata, struct etm_compressor compressor)
{
	static struct walk w;

	w = (struct walk){ .compressor = compressor, .seed = 7, .pc = bases[0], .end = w.trace };
	for (long at = 0; at < CODE_WORDS; at++)
		code[at] = random_instruction(&w.seed, at);
	put_position(&w, true, true);
	for (int i = 0; i < NR_BLOCKS; i++)
		step(&w);
	w.end = etm_compress_flush(&w.compressor, w.end);
	EXPECT_TRUE(decode(&w));
	EXPECT_EQ(w.nr_ranges, w.nr_decoded);
	EXPECT_EQ(0, w.nr_wrong);
	EXPECT_EQ(w.time, w.decoded_time);
	return &w;
}

TEST(every_compact_form_is_used)
{
	static const u8 headers[] = {
		ETM_HDR_ADDR_MATCH,	 ETM_HDR_ADDR_MATCH + 2, ETM_HDR_ADDR_SHORT,
		ETM_HDR_ADDR_32,	 ETM_HDR_ADDR_64,	 ETM_HDR_ADDR_CONTEXT_32,
		ETM_HDR_ADDR_CONTEXT_64, ETM_HDR_ATOM_1 + 1,	 ETM_HDR_ATOM_2 + 2,
		ETM_HDR_ATOM_3 + 5,	 ETM_HDR_ATOM_4,	 ETM_HDR_ATOM_5 + 1,
		ETM_HDR_ATOM_6 + 2,	 ETM_HDR_ATOM_6_N + 2,
	};
	const struct walk *w = round_trip(_metadata, (struct etm_compressor){});

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		EXPECT_NE(0, w->packets[headers[i]]);
}

static size_t trace_size(struct __test_metadata *_metadata, struct etm_compressor compressor)
{
	const struct walk *w = round_trip(_metadata, compressor);

	return w->end - w->trace;
}

TEST(return_stack_shrinks_and_broadcast_grows)
{
	size_t plain = trace_size(_metadata, (struct etm_compressor){});
	size_t stacked = trace_size(_metadata, (struct etm_compressor){ .return_stack = true });
	size_t broadcast = trace_size(_metadata,
				      (struct etm_compressor){ .branch_broadcast = true });

	EXPECT_LT(stacked, plain);
	EXPECT_GT(broadcast, plain);
	trace_size(_metadata,
		   (struct etm_compressor){ .return_stack = true, .branch_broadcast = true });
}

TEST(cycles_add_up)
{
	const struct walk *w =
		round_trip(_metadata,
			   (struct etm_compressor){ .return_stack = true, .cycle_threshold = 4 });

	EXPECT_EQ(w->instructions, w->decoded_cycles + w->compressor.cycles);
}

TEST_HARNESS_MAIN
