// SPDX-License-Identifier: GPL-2.0
/* load-bpf NAME COMMAND...: runs the command while a BPF program of that name is loaded. */
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr;
	int fd;

	if (argc < 3)
		errx(2, "usage: load-bpf NAME COMMAND...");
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)return_zero;
	attr.insn_cnt = 2;
	attr.license = (uintptr_t) "GPL";
	strncpy(attr.prog_name, argv[1], sizeof(attr.prog_name) - 1);
	fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	if (fd < 0 || fcntl(fd, F_SETFD, 0))
		err(1, "cannot load a BPF program");
	execvp(argv[2], argv + 2);
	err(1, "cannot run %s", argv[2]);
}
