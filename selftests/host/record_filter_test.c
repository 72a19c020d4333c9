// SPDX-License-Identifier: GPL-2.0
/* Address filters, resolved against a program whose layout the test chooses. */
#include "asm/asm.h"
#include "base/save.h"
#include "kselftest_harness.h"
#include "record/filter.h"
#include "selftests/random.h"

/* The code is at address 0x401000 and file offset 0x1000. */
static const char program[] =
	"trace etm\nprogram app\n"
	"function first\nnop 4\nfunction second\nnop 2\nfunction third\nret\n";

FIXTURE(filter)
{
	char dir[32];
	struct address_filters filters;
	struct pmukit_error err;
};

FIXTURE_SETUP(filter)
{
	struct bytes text = { .items = (u8 *)program, .nr = strlen(program) };

	strcpy(self->dir, "/tmp/filter.XXXXXX");
	ASSERT_EQ(0, mkdtemp(self->dir) ? chdir(self->dir) : -1);
	ASSERT_EQ(0, save_bytes("text", &text, NULL) ?: asm_file("text", "out", ASM_FILE, NULL));
}

FIXTURE_TEARDOWN(filter)
{
	unlink("text");
	unlink("out");
	unlink("app");
	rmdir(self->dir);
}

TEST_F(filter, resolves)
{
	static const char *const cases[][2] = {
		{ "filter second @app", "filter 0x1010/0x8@app" },
		{ " FILTER\tsecond #1@./app\r\n", "filter 0x1010/0x8@./app" },
		{ "filter first / third @ app", "filter 0x1000/0x1c@app" },
		{ "filter first/12@app", "filter 0x1000/0xc@app" },
		{ "filter 0x1004/second@app", "filter 0x1004/0x14@app" },
		{ "start second @app stop third @app", "start 0x1010@app,stop 0x1018@app" },
		{ "filter 0xffff800080010000/4096, filter 16/0x10",
		  "filter 0xffff800080010000/0x1000,filter 0x10/0x10" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, filters_resolve(&self->filters, cases[i][0], &self->err))
		TH_LOG("%s", self->err.message);
		EXPECT_STREQ(cases[i][1], self->filters.text);
		EXPECT_EQ(!!strchr(cases[i][0], '@'), self->filters.names_file);
		free(self->filters.text);
	}
	ASSERT_EQ(0, filters_resolve(&self->filters, "filter * @app", NULL));
	EXPECT_EQ(0, strncmp(self->filters.text, "filter 0x0/0x1", 14));
	free(self->filters.text);
}

TEST_F(filter, refuses)
{
	static const char *const cases[][2] = {
		{ "", "expected filter" },
		{ "first @app", "not 'first'" },
		{ "filter @app", "a number or a symbol" },
		{ "filter first @", "a file" },
		{ "filter first @absent", "absent" },
		{ "filter fourth @app", "app has no function 'fourth'" },
		{ "filter first #2 @app", "#1 to #1" },
		{ "filter first #0 @app", "count from #1" },
		{ "filter third / first @app", "lies before" },
		{ "filter 0x1000 @app", "needs a size" },
		{ "start first / 4 @app", "no size" },
		{ "filter *", "add @FILE" },
		{ "filter no_such_kernel_function", "add @FILE" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_GT(0, filters_resolve(&self->filters, cases[i][0], &self->err));
		EXPECT_NE(NULL, strstr(self->err.message, cases[i][1]))
		TH_LOG("%s: %s", cases[i][0], self->err.message);
		EXPECT_EQ(NULL, self->filters.text);
	}
}

/* The kernel's syntax is a part of ours, so resolving twice must change nothing. */
TEST_F(filter, result_is_a_fixed_point)
{
	static const char *const heads[] = { "filter ", "start ", "stop ", "" };
	static const char *const pieces[] = { "16", "0x20", "/", " / 8", "#1", ",", " ", "*" };
	unsigned int accepted = 0;
	u64 state = 1;

	for (int i = 0; i < 2000; i++) {
		struct address_filters again;
		struct bytes text = {};

		bytes_printf(&text, "%s", heads[random_below(&state, ARRAY_SIZE(heads))]);
		for (u64 left = random_below(&state, 4); left; left--)
			bytes_printf(&text, "%s", pieces[random_below(&state, ARRAY_SIZE(pieces))]);
		bytes_printf(&text, "@app");
		if (!filters_resolve(&self->filters, (char *)text.items, NULL)) {
			ASSERT_EQ(0, filters_resolve(&again, self->filters.text, NULL));
			EXPECT_STREQ(self->filters.text, again.text);
			free(self->filters.text);
			free(again.text);
			accepted++;
		}
		array_free(&text);
	}
	EXPECT_LT(50, accepted);
}

TEST_HARNESS_MAIN
