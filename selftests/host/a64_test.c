// SPDX-License-Identifier: GPL-2.0
/* <wire/a64.h> and <wire/a64_access.h>, against what GNU objdump makes of random opcodes. */
#include <fnmatch.h>
#include <stdlib.h>

#include <wire/a64_access.h>

#include "base/base.h"
#include "selftests/random.h"

#include <kselftest_harness.h>

#define OBJDUMP	    "aarch64-linux-gnu-objdump"
#define NR_OPCODES  120000
#define VECTOR_SIZE 32

struct line {
	u32 insn;
	char name[32];
	char operands[128];
};

/* Rare encodings would never come up by chance, so most opcodes are a few bits from one. */
static u32 random_opcode(u64 *seed)
{
	static const u32 rare[] = {
		0xd61f0000, 0xd63f081f, 0xd71f0800, 0xd65f0bff, 0xd69f03e0, 0xd5033fdf, 0xd503205f,
		0xd4000001, 0xd4200000, 0x54000000, 0x885f7c00, 0xc87f0000, 0x88a07c00, 0x48207c00,
		0xd9200800, 0x19010440, 0x99400000, 0xf8bfc000, 0xa400a000, 0xe5e04000, 0x4c407000,
	};
	u64 bits = random_next(seed);

	if (bits >> 63)
		return bits;
	return rare[random_below(seed, ARRAY_SIZE(rare))] ^
	       (bits & random_next(seed) & random_next(seed));
}

static bool named(const struct line *line, const char *pattern)
{
	return !fnmatch(pattern, line->name, FNM_EXTMATCH);
}

static enum a64_kind expected_kind(const struct line *line)
{
	if (named(line, "@(b|bl|b?(c).*|[ct]b?(n)z)"))
		return A64_DIRECT;
	if (named(line, "@(b?(l)r|?(e)ret)?(a[ab]?(z))"))
		return A64_INDIRECT;
	if (named(line, "isb"))
		return A64_ISB;
	if (named(line, "wf[ei]?(t)"))
		return A64_WAIT;
	if (named(line, "tstart"))
		return A64_TSTART;
	return named(line, "svc") ? A64_SVC : named(line, "brk") ? A64_BRK : A64_PLAIN;
}

static unsigned int expected_direction(const struct line *line)
{
	if (named(line, "@(cas*|cpy[pmef]*)"))
		return A64_LOAD | A64_STORE;
	if (named(line, "@(swp|ld@(add|clr|eor|set|[su]max|[su]min))*"))
		return A64_STORE | (a64_bits(line->insn, 4, 0) == A64_ZR ? 0 : A64_LOAD);
	if (named(line, "@(st*|set?(g)[pme]*)"))
		return A64_STORE;
	return named(line, "ld*") ? A64_LOAD : 0;
}

static u64 expected_index(const char *text, const struct a64_regs *regs)
{
	const char *amount = strchr(text, '#');
	u64 index = text[1] == 'z' ? 0 : regs->x[strtoul(text + 1, NULL, 10)];

	if (text[0] == 'w')
		index = strstr(text, "sxtw") ? (u64)(s32)index : (u32)index;
	return index << (amount ? strtoul(amount + 1, NULL, 10) : 0);
}

/* How many bytes one "mul vl" is: a vector's elements, each of the size in the mnemonic. */
static long vector_step(const struct line *line)
{
	static const char in_memory[] = "bhwd", in_vector[] = "bhsd";

	return VECTOR_SIZE >>
	       (strchr(in_vector, strchr(line->operands, '.')[1]) - in_vector)
		       << (strchr(in_memory, line->name[strlen(line->name) - 1]) - in_memory);
}

static u64 expected_address(const struct line *line, const struct a64_regs *regs)
{
	const char *text = strrchr(line->operands, '[');
	u64 base;

	if (!text)
		return strtoull(strrchr(line->operands, ' '), NULL, 16);
	base = text[1] == 's' ? regs->sp : regs->x[strtoul(text + 2, NULL, 10)];
	text = strpbrk(text, ",]");
	if (*text == ']')
		return base;
	if (text[2] != '#')
		return base + expected_index(text + 2, regs);
	return base + strtol(text + 3, NULL, 0) * (strstr(text, "mul vl") ? vector_step(line) : 1);
}

static bool flow_agrees(const struct line *line, const struct a64_regs *regs)
{
	struct a64_flow flow = a64_classify(line->insn);
	const char *last = strrchr(line->operands, ' ') ?: line->operands;
	u64 target = a64_branch_target(line->insn, regs, 48);

	if (flow.kind != expected_kind(line))
		return false;
	if (!a64_is_branch(&flow))
		return true;
	if (flow.link != named(line, "bl*") || flow.returns != named(line, "ret*") ||
	    flow.authenticates != named(line, "*[rt]a[ab]?(z)") ||
	    flow.conditional != named(line, "@(*.*|[ct]b*)"))
		return false;
	if (flow.kind == A64_DIRECT)
		return target == strtoull(last, NULL, 16);
	if (flow.exception_return)
		return named(line, "eret*");
	return target == (*line->operands ? expected_index(line->operands, regs) : regs->x[A64_LR]);
}

static bool access_agrees(const struct line *line, const struct a64_regs *regs)
{
	struct a64_access access = a64_access(line->insn, regs, VECTOR_SIZE);

	/* These have no class of their own: SVE prefetches, SME, and 64-byte transfers. */
	if (named(line, "@(prf[bhwd]|*64b*)") || strstr(line->operands, "za"))
		return true;
	if ((access.flags & (A64_LOAD | A64_STORE)) != expected_direction(line) ||
	    !(access.flags & A64_EXCLUSIVE) == named(line, "@(ld?(a)|st?(l))x[rp]*"))
		return false;
	if (access.size)
		return access.address == expected_address(line, regs);
	return !access.flags || access.flags & (A64_SVE | A64_BLOCK) || named(line, "ldra[ab]");
}

/* False for a word that this objdump does not know, or that is newer than the oldest in use. */
static bool parse_line(char *text, struct line *line, struct a64_regs *regs)
{
	char *comment = strstr(text, "//");

	if (comment)
		*comment = 0;
	*line = (struct line){};
	if (sscanf(text, "%llx: %x %31s %127[^\t\n]", &regs->pc, &line->insn, line->name,
		   line->operands) < 3)
		return false;
	for (size_t n = strlen(line->operands); n && line->operands[n - 1] == ' ';)
		line->operands[--n] = 0;
	return !named(line, "@(.inst|rcw*|gcs*|*sppc*|ld@(clr|set)p*|swpp*|ldiapp|stilp)") &&
	       !a64_is_compare_branch(line->insn);
}

TEST(agrees_with_objdump)
{
	struct a64_regs regs = { .sp = 0x7ff000 };
	unsigned int checked = 0, wrong = 0;
	FILE *opcodes = tmpfile(), *listing;
	struct line line;
	char text[256];
	u64 seed = 1;

	if (system("command -v " OBJDUMP " >/dev/null"))
		SKIP(return, "no " OBJDUMP);
	for (size_t i = 0; i < ARRAY_SIZE(regs.x); i++)
		regs.x[i] = random_next(&seed) >> 16;
	for (int i = 0; i < NR_OPCODES; i++)
		fwrite(&(u32){ htole32(random_opcode(&seed)) }, sizeof(u32), 1, opcodes);
	fflush(opcodes);
	snprintf(text, sizeof(text), OBJDUMP " -D -b binary -m aarch64 /dev/fd/%d",
		 fileno(opcodes));
	listing = popen(text, "r");
	ASSERT_NE(NULL, listing);
	while (fgets(text, sizeof(text), listing)) {
		if (!parse_line(text, &line, &regs))
			continue;
		checked++;
		if (!(flow_agrees(&line, &regs) && access_agrees(&line, &regs)) && wrong++ < 20)
			TH_LOG("%08x %s %s", line.insn, line.name, line.operands);
	}
	EXPECT_EQ(0, pclose(listing));
	EXPECT_EQ(0, wrong);
	EXPECT_GT(checked, NR_OPCODES / 3);
	fclose(opcodes);
}

/* Each condition, on the flags that comparing two numbers leaves, against C's own comparison. */
TEST(conditions)
{
	static const s32 numbers[] = { INT32_MIN, -2, -1, 0, 1, 2, INT32_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(numbers) * ARRAY_SIZE(numbers); i++) {
		s32 a = numbers[i / ARRAY_SIZE(numbers)], b = numbers[i % ARRAY_SIZE(numbers)],
		    rest;
		bool v = __builtin_sub_overflow(a, b, &rest), c = (u32)a >= (u32)b;
		const struct a64_regs regs = {
			.x = { (u32)a, (u32)b },
			.pstate = (u64)((rest < 0) << 3 | !rest << 2 | c << 1 | v) << 28,
		};
		const bool holds[] = { a == b, c, rest<0, v, (u32)a>(u32) b, a >= b, a > b };
		const bool compares[] = { a > b, a >= b, (u32)a > (u32)b, c, 0, 0, a == b, a != b };

		for (u32 cond = 0; cond < 16; cond++)
			EXPECT_EQ(cond >= 14 || holds[cond / 2] != cond % 2,
				  a64_branch_taken(0x54000000 | cond, &regs));
		for (u32 test = 0; test < 8; test += test == 3 ? 3 : 1) /* cb<cc> w0, w1 */
			EXPECT_EQ(compares[test], a64_branch_taken(0x74010000 | test << 21, &regs));
	}
}

TEST(register_tests)
{
	const struct a64_regs regs = { .x = { BIT(40) }, .sp = 1 };

	EXPECT_TRUE(a64_branch_taken(0x34000000, &regs)); /* cbz w0 */
	EXPECT_FALSE(a64_branch_taken(0xb4000000, &regs)); /* cbz x0 */
	EXPECT_FALSE(a64_branch_taken(0xb500001f, &regs)); /* cbnz xzr */
	EXPECT_TRUE(a64_branch_taken(0xb7400000, &regs)); /* tbnz x0, 40 */
	EXPECT_TRUE(a64_branch_taken(0x36400000, &regs)); /* tbz w0, 8 */
}

TEST(signed_and_tagged_targets)
{
	const struct a64_regs regs = {
		.x = { [0] = 0x5a00ffff00001000,
		       [1] = 0x12b4800080001000,
		       [30] = 0x0071aaaa00002000 },
	};

	EXPECT_EQ(0xffff00001000, a64_branch_target(0xd61f0000, &regs, 48)); /* br x0 */
	EXPECT_EQ(0xffff800080001000, a64_branch_target(0xd63f083f, &regs, 48)); /* blraaz x1 */
	EXPECT_EQ(0xaaaa00002000, a64_branch_target(0xd65f0bff, &regs, 48)); /* retaa */
}

TEST_HARNESS_MAIN
