// SPDX-License-Identifier: MIT
/* Packets as text, in OpenCSD's words, which are those of "perf report -D" too. */
#include <errno.h>

#include "etm/decoder.h"
#include "etm/tree.h"

#define TEXT_MAX 1024
#define PORTION	 65536

struct dump {
	const struct etm_stream *stream;
	int (*print)(void *arg, size_t offset, const char *text);
	void *arg;
	size_t at; /* of the portion in hand */
	int error;
};

static ocsd_datapath_resp_t take_packet(const void *arg, const ocsd_datapath_op_t op,
					const ocsd_trc_index_t index, const void *packet)
{
	struct dump *dump = (struct dump *)arg;
	char text[TEXT_MAX] = "";

	if (op != OCSD_OP_DATA)
		return OCSD_RESP_CONT;
	opencsd_lock();
	ocsd_pkt_str(opencsd_packet_protocol(dump->stream->tracer), packet, text, sizeof(text));
	opencsd_unlock();
	/* Its indexes have 32 bits. */
	if (!dump->error)
		dump->error = dump->print(dump->arg, dump->at + (s32)(index - dump->at), text);
	return dump->error ? OCSD_RESP_FATAL_SYS_ERR : OCSD_RESP_CONT;
}

static void dump_packets(dcd_tree_handle_t tree, struct dump *dump)
{
	const struct etm_stream *stream = dump->stream;

	while (dump->at < stream->size && !dump->error) {
		u32 size = min(stream->size - dump->at, PORTION), taken = 0;

		if (OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(tree, OCSD_OP_DATA, dump->at, size,
								 stream->bytes + dump->at, &taken)))
			ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
		dump->at += max(taken, 1);
	}
	ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
}

int etm_dump(const struct etm_stream *stream,
	     int (*print)(void *arg, size_t offset, const char *text), void *arg)
{
	struct dump dump = { .stream = stream, .print = print, .arg = arg };
	dcd_tree_handle_t tree;
	u8 id;

	opencsd_lock();
	tree = opencsd_new_tree(stream->tracer, OCSD_CREATE_FLG_PACKET_PROC, &id);
	if (tree && ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_SINK, take_packet,
						   &dump) != OCSD_OK)
		dump.error = -ENOMEM;
	opencsd_unlock();
	if (!tree)
		return print(arg, 0, "OpenCSD does not support this tracer's configuration");
	dump_packets(tree, &dump);
	opencsd_lock();
	ocsd_destroy_dcd_tree(tree);
	opencsd_unlock();
	return dump.error;
}
