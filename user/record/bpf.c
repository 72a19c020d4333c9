// SPDX-License-Identifier: MIT
/* BPF programs from before a recording starts, of which the kernel will report nothing. */
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/kernel.h"

/* The kernel's limit for the functions of one program. */
#define MAX_FUNCTIONS 256

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* The name is that of kallsyms, but for functions that only the program's BTF names. */
static void describe_program(struct writer *writer, int fd)
{
	u8 tags[MAX_FUNCTIONS][BPF_TAG_SIZE] = {};
	u64 starts[MAX_FUNCTIONS] = {};
	u32 sizes[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.nr_prog_tags = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.jited_func_lens = (uintptr_t)sizes,
		.prog_tags = (uintptr_t)tags,
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, &attr))
		return;
	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i] && sizes[i]; i++) {
		struct perfdata_ksymbol symbol = { starts[i], sizes[i],
						   PERF_RECORD_KSYMBOL_TYPE_BPF, 0 };
		const char *own = i ? "F" : info.name;
		char name[64];

		snprintf(name, sizeof(name), "bpf_prog_%016" PRIx64 "%s%.*s",
			 __builtin_bswap64(get_le64(tags[i])), *own ? "_" : "",
			 (int)BPF_OBJ_NAME_LEN, own);
		writer_record(writer, PERF_RECORD_KSYMBOL, 0, &symbol, sizeof(symbol), name,
			      &(struct writer_origin){});
	}
}

void kernel_describe_bpf(struct writer *writer)
{
	union bpf_attr attr;

	for (u32 id = 0;;) {
		int fd;

		memset(&attr, 0, sizeof(attr));
		attr.start_id = id;
		if (bpf(BPF_PROG_GET_NEXT_ID, &attr))
			return;
		id = attr.next_id;
		memset(&attr, 0, sizeof(attr));
		attr.prog_id = id;
		fd = bpf(BPF_PROG_GET_FD_BY_ID, &attr);
		if (fd < 0)
			continue;
		describe_program(writer, fd);
		close(fd);
	}
}
