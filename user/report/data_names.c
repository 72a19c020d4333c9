// SPDX-License-Identifier: MIT
#include <elf.h>

#include "report/data_names.h"
#include "symbols/access.h"

bool put_data_name(struct bytes *text, const char *whole, const char *member)
{
	return whole && bytes_printf(text, "%s%s%s", whole, member && *member != '[' ? "." : "",
				     member ?: "");
}

bool put_member_name(struct bytes *text, struct location location)
{
	struct access access;

	if (!location.program || image_elf_machine(location.program) != EM_AARCH64)
		return false;
	access = image_access(location.program, location.address);
	return access.kind == ACCESS_TYPED && put_data_name(text, access.type, access.member);
}
