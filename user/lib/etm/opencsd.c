// SPDX-License-Identifier: MIT
/*
 * Following the code with OpenCSD. It gets ETMv4 and ETE one vetted packet at a time, since some
 * sequences that break the rules crash it, and is reset at the first sign of damage.
 */
#include "etm/flow.h"
#include "etm/tree.h"

/* OpenCSD holds on to packets until they yield something, so there must be an end to that. */
#define MAX_SILENT_PACKETS 100000
/* OpenCSD's cache takes a read whose end wraps round for a hit, and copies from anywhere. */
#define LAST_READABLE (UINT64_MAX - 16)

static bool is_taking_exception(const struct etm_decoder *d)
{
	return d->open.kind == ETM_PACKET_EXCEPTION && d->open.size;
}

/*
 * To reach an exception, OpenCSD walks on from its last address, even one from before a reset.
 * Release 1.3.3 also does so from beyond the exception, to the end of the code.
 */
static bool is_astray(const struct etm_decoder *d, u64 address)
{
	return !flow_has_begun(d) || (is_taking_exception(d) && address >= d->parser.history[0]);
}

static u32 read_memory(const void *arg, const ocsd_vaddr_t address,
		       const ocsd_mem_space_acc_t space __maybe_unused, const u32 wanted, u8 *out)
{
	struct etm_decoder *d = (struct etm_decoder *)arg;
	const u8 *code;
	u64 size;

	if (is_astray(d, address))
		return 0;
	flow_locate(d);
	code = flow_code(d, address, &size);
	if (!code)
		return 0;
	size = min(size, wanted);
	memcpy(out, code, size);
	return size;
}

static enum branch_kind branch_of(const ocsd_generic_trace_elem *element)
{
	bool links = element->last_i_subtype == OCSD_S_INSTR_BR_LINK;

	if (element->last_i_type == OCSD_INSTR_BR)
		return links ? BRANCH_CALL : BRANCH_JUMP;
	if (element->last_i_type != OCSD_INSTR_BR_INDIRECT)
		return BRANCH_NONE;
	switch (element->last_i_subtype) {
	case OCSD_S_INSTR_V8_RET:
	case OCSD_S_INSTR_V7_IMPLIED_RET:
		return BRANCH_RETURN;
	case OCSD_S_INSTR_V8_ERET:
		return BRANCH_EXCEPTION_RETURN;
	default:
		return links ? BRANCH_INDIRECT_CALL : BRANCH_INDIRECT_JUMP;
	}
}

/* OpenCSD does not say where a branch goes. For AArch32, the next range shows it. */
static u64 direct_target(struct etm_decoder *d, const ocsd_generic_trace_elem *element)
{
	u64 branch = element->en_addr - A64_INSN_SIZE, size;
	const u8 *code;

	if (element->isa != ocsd_isa_aarch64 || element->last_i_type != OCSD_INSTR_BR)
		return ETM_NO_ADDRESS;
	code = flow_code(d, branch, &size);
	if (!code || size < A64_INSN_SIZE)
		return ETM_NO_ADDRESS;
	return branch + a64_classify(get_le32(code)).offset;
}

static void take_range(struct etm_decoder *d, const ocsd_generic_trace_elem *element)
{
	struct trace_range range = {
		.start = element->st_addr,
		.end = element->en_addr,
		.instructions = element->num_instr_range,
		.last_size = element->last_instr_sz,
		.branch = is_taking_exception(d) ? BRANCH_NONE : branch_of(element),
	};
	u64 target = direct_target(d, element);

	if (range.branch != BRANCH_NONE) {
		range.conditional = element->last_instr_cond;
		range.taken = element->last_instr_exec;
	}
	if (range.end - range.start > ETM_MAX_LEAP) {
		flow_lose(d, ETM_USE_DAMAGED);
		return;
	}
	if (!range.taken && range.branch != BRANCH_NONE && target != ETM_NO_ADDRESS &&
	    flow_must_be_taken(range.conditional, target - (range.end - A64_INSN_SIZE)))
		flow_wrong_code(d, range.start);
	flow_range(d, &range, target, flow_source(d, range.start));
	if (element->isa == ocsd_isa_aarch64)
		d->opencsd.next = range.taken ? target : range.end;
}

static void take_context(struct etm_decoder *d, const ocsd_pe_context *context)
{
	struct etm_state *state = &d->state;

	state->has_context_id = context->ctxt_id_valid;
	state->has_vmid = context->vmid_valid;
	state->context_id = context->context_id;
	state->vmid = context->vmid;
	state->el = context->el_valid ? context->exception_level & ETM_CONTEXT_EL : ETM_NO_EL;
	state->security = context->security_level == ocsd_sec_secure ? ETM_SECURE : ETM_NON_SECURE;
	d->state_changed = true;
}

/* Of ETMv3 and PTM. For the others, the packet loop has seen to these. */
static void take_state(struct etm_decoder *d, const ocsd_generic_trace_elem *element)
{
	if (element->elem_type == OCSD_GEN_TRC_ELEM_TRACE_ON) {
		flow_restart(d);
	} else if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT) {
		take_context(d, &element->context);
	} else if (element->timestamp && etm_has_timestamps(&d->tracer)) {
		d->state.timestamp = element->timestamp;
		d->state_changed = true;
	}
}

static void follow_return_stack(struct etm_decoder *d, const ocsd_generic_trace_elem *element)
{
	enum branch_kind branch = branch_of(element);
	struct opencsd *o = &d->opencsd;

	if (!element->last_instr_exec || is_taking_exception(d) ||
	    !etm_has_return_stack(&d->tracer))
		return;
	if (branch_is_call(branch)) {
		o->depth = min(o->depth + 1, ETM_RETURN_STACK);
		o->must_return = false;
	}
	o->must_return |= branch_is_indirect(branch);
}

/* The elements that come of following the code. */
static void take_path_element(struct etm_decoder *d, const ocsd_generic_trace_elem *element)
{
	if (is_astray(d, element->st_addr))
		return;
	flow_locate(d);
	d->opencsd.next = ETM_NO_ADDRESS;
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		take_range(d, element);
	else
		flow_no_code(d, element->st_addr);
}

static void move_to(struct etm_decoder *d, ocsd_trc_index_t index)
{
	if (index <= d->stream.size - d->sync_at)
		d->at = d->sync_at + index;
}

static ocsd_datapath_resp_t take_element(const void *arg, const ocsd_trc_index_t index,
					 const u8 id __maybe_unused,
					 const ocsd_generic_trace_elem *element)
{
	struct etm_decoder *d = (struct etm_decoder *)arg;
	struct opencsd *o = &d->opencsd;

	if (o->failed)
		return OCSD_RESP_FATAL_INVALID_DATA;
	if (!d->is_v4)
		move_to(d, index);
	o->silent_packets = 0;
	o->has_atoms = false;
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		o->failed = o->in_sync;
		break;
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		follow_return_stack(d, element);
		fallthrough;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		take_path_element(d, element);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		flow_locate(d);
		flow_exception(d, element->exception_number,
			       element->excep_ret_addr ? element->en_addr : ETM_NO_ADDRESS);
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		if (!d->is_v4)
			take_state(d, element);
		break;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
		if (d->is_v4)
			flow_restart(d);
		else
			flow_idle_atoms(d);
		break;
	default:
		break;
	}
	if (!d->is_v4 && element->has_cc)
		flow_cycles(d, element->cycle_count);
	o->in_sync = true;
	return o->failed ? OCSD_RESP_FATAL_INVALID_DATA : OCSD_RESP_CONT;
}

/*
 * Sees each ETMv3 or PTM packet before it is decoded. OpenCSD drops atoms without a word before the
 * first I-sync, and in PTM whenever it has no address.
 */
static void watch_packet(const void *arg, const ocsd_datapath_op_t op, const ocsd_trc_index_t index,
			 const void *packet, const u32 size __maybe_unused,
			 const u8 *bytes __maybe_unused)
{
	struct etm_decoder *d = (struct etm_decoder *)arg;
	const ocsd_etmv3_pkt *v3 = packet;
	const ocsd_ptm_pkt *ptm = packet;
	struct opencsd *o = &d->opencsd;

	if (o->has_atoms) {
		move_to(d, o->atoms_index);
		flow_idle_atoms(d);
	}
	o->has_atoms = false;
	if (op != OCSD_OP_DATA)
		return;
	o->atoms_index = index;
	if (d->tracer.protocol == ETM_PROTOCOL_PTM) {
		d->has_address |= ptm->type == PTM_PKT_I_SYNC;
		o->has_atoms = ptm->type == PTM_PKT_ATOM;
	} else {
		d->has_address |= v3->type == ETM3_PKT_I_SYNC || v3->type == ETM3_PKT_I_SYNC_CYCLE;
		o->has_atoms = v3->type == ETM3_PKT_P_HDR && v3->atom.num && !d->has_address;
	}
}

static bool attach(dcd_tree_handle_t tree, u8 id, struct etm_decoder *d)
{
	ocsd_err_t error;

	/* Before release 1.4.1, OpenCSD never frees the 32 bytes that this call takes. */
	if (__lsan_disable)
		__lsan_disable();
	error = ocsd_dt_set_gen_elem_outfn(tree, take_element, d);
	if (__lsan_enable)
		__lsan_enable();
	if (!error && !d->is_v4)
		error = ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON,
						       watch_packet, d);
	return !error && !ocsd_dt_add_callback_mem_acc(tree, 0, LAST_READABLE, OCSD_MEM_SPACE_ANY,
						       read_memory, d);
}

void opencsd_free(struct opencsd *opencsd)
{
	if (!opencsd->tree)
		return;
	opencsd_lock();
	ocsd_destroy_dcd_tree(opencsd->tree);
	opencsd_unlock();
	opencsd->tree = NULL;
}

static void make_tree(struct etm_decoder *d)
{
	struct opencsd *o = &d->opencsd;
	bool attached;
	u8 id;

	opencsd_free(o);
	o->tracer = d->tracer;
	opencsd_lock();
	o->tree = opencsd_new_tree(&o->tracer, OCSD_CREATE_FLG_FULL_DECODER, &id);
	attached = o->tree && attach(o->tree, id, d);
	opencsd_unlock();
	if (!attached)
		opencsd_free(o);
}

static bool send(struct etm_decoder *d, ocsd_datapath_op_t op, const u8 *bytes, size_t size)
{
	struct opencsd *o = &d->opencsd;
	ocsd_datapath_resp_t response;
	u32 taken = 0;

	response = ocsd_dt_process_data(o->tree, op, o->index, size, bytes, &taken);
	o->index += size;
	o->failed |= response != OCSD_RESP_CONT || taken != size;
	return !o->failed;
}

bool opencsd_reset(struct etm_decoder *d)
{
	struct opencsd *o = &d->opencsd;

	if (!o->tree || memcmp(&o->tracer, &d->tracer, sizeof(o->tracer)))
		make_tree(d);
	*o = (struct opencsd){ .tree = o->tree, .tracer = o->tracer, .next = ETM_NO_ADDRESS };
	return o->tree && send(d, OCSD_OP_RESET, NULL, 0);
}

bool opencsd_feed(struct etm_decoder *d, const u8 *bytes, size_t size)
{
	return send(d, OCSD_OP_DATA, bytes, size);
}

static u8 *put_context(u8 *p, const struct etm_parser *parser)
{
	struct etm_context context = {
		.info = parser->state.el | (parser->aarch64 ? ETM_CONTEXT_AARCH64 : 0),
	};

	return parser->has_context ? etm_put_context(p, &context) : p;
}

/*
 * OpenCSD caches code until the next context packet, but a timestamp can bring other mappings too.
 * In AArch32 such a packet would also switch the instruction set.
 */
static bool refresh_code(struct etm_decoder *d)
{
	u8 bytes[ETM_PACKET_MAX];

	if (!d->parser.aarch64)
		return true;
	flow_locate(d);
	if (!d->opencsd.code_is_stale)
		return true;
	d->opencsd.code_is_stale = false;
	return opencsd_feed(d, bytes, put_context(bytes, &d->parser) - bytes);
}

/* OpenCSD uses freed memory when it pops an empty return stack, so its depth is followed here. */
static bool may_pop(struct opencsd *o)
{
	if (!o->must_return)
		return true;
	o->must_return = false;
	return o->depth-- > 0;
}

static bool feed_atoms_singly(struct etm_decoder *d, u32 atoms)
{
	for (; atoms > 1; atoms >>= 1) {
		u8 header = ETM_HDR_ATOM_1 + (atoms & 1);

		if (!may_pop(&d->opencsd) || !opencsd_feed(d, &header, 1))
			return false;
	}
	return true;
}

/*
 * OpenCSD 1.3.3 pops its return stack at an exception that carries the branch's target, and the
 * tracer does not. Any address packet stops that, and these three leave the history as it was.
 */
static bool cancel_return(struct etm_decoder *d)
{
	u8 bytes[ETM_ADDRESS_HISTORY];

	d->opencsd.must_return = false;
	memset(bytes, ETM_HDR_ADDR_MATCH + ETM_ADDRESS_HISTORY - 1, sizeof(bytes));
	return opencsd_feed(d, bytes, sizeof(bytes));
}

bool opencsd_packet(struct etm_decoder *d, const struct etm_packet *packet)
{
	struct opencsd *o = &d->opencsd;
	bool ok = ++o->silent_packets < MAX_SILENT_PACKETS;

	switch (packet->kind) {
	case ETM_PACKET_INSTRUMENTATION: /* which older releases take for damage */
		return true;
	case ETM_PACKET_TRACE_INFO:
	case ETM_PACKET_TRACE_ON:
		o->depth = 0;
		o->must_return = false;
		break;
	case ETM_PACKET_ADDRESS:
		d->has_address |= !d->open.size || d->open.at_target;
		if (is_taking_exception(d))
			ok = ok && may_pop(o);
		else if (!d->open.size)
			o->must_return = false;
		break;
	case ETM_PACKET_SOURCE_ADDRESS:
		if (!d->parser.has_context)
			return true;
		d->has_address = true;
		fallthrough;
	case ETM_PACKET_EXCEPTION:
		if (packet->at_target && o->must_return)
			ok = ok && cancel_return(d);
		ok = ok && refresh_code(d);
		break;
	case ETM_PACKET_ATOMS:
		ok = ok && refresh_code(d);
		if (etm_has_return_stack(&d->tracer))
			return ok && feed_atoms_singly(d, packet->atoms);
		break;
	default:
		break;
	}
	return ok && opencsd_feed(d, packet->bytes, packet->size);
}

/* The packets that lead a new decoder to the parser's state. */
static u8 *put_state(u8 *p, const struct etm_parser *parser, const struct etm_packet *exception)
{
	p = put_context(etm_put_trace_info(etm_put_async(p), 0), parser);
	for (int age = ETM_ADDRESS_HISTORY - 1; age >= 0; age--) {
		if (!age && exception)
			p = etm_put_exception(p, exception->exception & ETM_EXC_MAX, true);
		p = etm_put_address_long(p, parser->history[age], sizeof(u64),
					 parser->thumb >> age & 1);
	}
	return p;
}

bool opencsd_take_over(struct etm_decoder *d, const struct etm_packet *packet)
{
	bool is_address = packet->kind == ETM_PACKET_ADDRESS;
	u8 bytes[8 * ETM_PACKET_MAX], *end;

	if (!opencsd_reset(d))
		return false;
	d->has_address |= is_address;
	end = put_state(bytes, &d->parser, d->open.size && is_address ? &d->open : NULL);
	if (d->open.size && !is_address)
		end = etm_put_exception(end, d->open.exception & ETM_EXC_MAX, true);
	return opencsd_feed(d, bytes, end - bytes);
}

/* ETMv3 and PTM hold their last packet back until they know that no exception cancels it. */
void opencsd_finish(struct etm_decoder *d)
{
	if (!d->is_v4)
		send(d, OCSD_OP_EOT, NULL, 0);
}
