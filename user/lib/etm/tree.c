// SPDX-License-Identifier: MIT
#include "etm/tree.h"

#include <pthread.h>

#include "etm/decoder.h"

/* Frames are gone before OpenCSD sees a stream, so any valid ID will do. */
#define ANY_TRACE_ID 0x10

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const struct {
	const char *name;
	ocsd_trace_protocol_t protocol;
} decoders[] = {
	[ETM_PROTOCOL_V3] = { OCSD_BUILTIN_DCD_ETMV3, OCSD_PROTOCOL_ETMV3 },
	[ETM_PROTOCOL_PTM] = { OCSD_BUILTIN_DCD_PTM, OCSD_PROTOCOL_PTM },
	[ETM_PROTOCOL_V4] = { OCSD_BUILTIN_DCD_ETMV4I, OCSD_PROTOCOL_ETMV4I },
	[ETM_PROTOCOL_ETE] = { OCSD_BUILTIN_DCD_ETE, OCSD_PROTOCOL_ETE },
};

union config {
	ocsd_etmv3_cfg v3;
	ocsd_ptm_cfg ptm;
	ocsd_etmv4_cfg v4;
	ocsd_ete_cfg ete;
};

#define V3_REGISTERS(tracer)                                                                      \
	.reg_idr = (tracer)->etmidr, .reg_ctrl = (tracer)->config, .reg_ccer = (tracer)->etmccer, \
	.reg_trc_id = ANY_TRACE_ID, .arch_ver = ARCH_V7, .core_prof = profile_CortexA

/* The newest architecture only adds branches, in encodings that were undefined before. */
#define V4_REGISTERS(tracer)                                            \
	.reg_idr0 = (tracer)->trcidr0, .reg_idr2 = (tracer)->trcidr2,   \
	.reg_idr8 = (tracer)->trcidr8, .reg_configr = (tracer)->config, \
	.reg_traceidr = ANY_TRACE_ID, .arch_ver = ARCH_AA64, .core_prof = profile_CortexA

static union config make_config(const struct etm_tracer *tracer, enum etm_protocol protocol)
{
	/* OpenCSD takes an ETMv4's version from TRCIDR1, even where that refers to TRCDEVARCH. */
	u32 trcidr1 = (tracer->trcidr1 & ~(ETM_TRCIDR1_MAJOR | ETM_TRCIDR1_MINOR)) |
		      wire_prep(ETM_TRCIDR1_MAJOR | ETM_TRCIDR1_MINOR, etm_version(tracer));

	switch (protocol) {
	case ETM_PROTOCOL_V3:
		return (union config){ .v3 = { V3_REGISTERS(tracer) } };
	case ETM_PROTOCOL_PTM:
		return (union config){ .ptm = { V3_REGISTERS(tracer) } };
	case ETM_PROTOCOL_V4:
		return (union config){ .v4 = { V4_REGISTERS(tracer), .reg_idr1 = trcidr1 } };
	default:
		return (union config){ .ete = { V4_REGISTERS(tracer), .reg_idr1 = tracer->trcidr1,
						.reg_devarch = tracer->trcdevarch } };
	}
}

void opencsd_lock(void)
{
	pthread_mutex_lock(&lock);
}

void opencsd_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/* The C API of 1.3.3 shows no packets of ETE, but shows the same ones for an "ETMv5". */
static enum etm_protocol packet_protocol(const struct etm_tracer *tracer)
{
	return etm_has_v4_packets(tracer) ? ETM_PROTOCOL_V4 : tracer->protocol;
}

dcd_tree_handle_t opencsd_new_tree(const struct etm_tracer *tracer, int flags, u8 *id)
{
	enum etm_protocol protocol = flags & OCSD_CREATE_FLG_PACKET_PROC ? packet_protocol(tracer) :
									   tracer->protocol;
	union config config = make_config(tracer, protocol);
	dcd_tree_handle_t tree;

	/* A decoder that logs nothing leaves the one shared log alone. */
	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (tree &&
	    ocsd_dt_create_decoder(tree, decoders[protocol].name, flags, &config, id) != OCSD_OK) {
		ocsd_destroy_dcd_tree(tree);
		return NULL;
	}
	return tree;
}

ocsd_trace_protocol_t opencsd_packet_protocol(const struct etm_tracer *tracer)
{
	return decoders[packet_protocol(tracer)].protocol;
}

const char *etm_opencsd_version(void)
{
	return ocsd_get_version_str();
}
