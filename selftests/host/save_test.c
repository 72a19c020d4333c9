// SPDX-License-Identifier: GPL-2.0
/* A result replaces the older file whole, or not at all. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/save.h"
#include "kselftest_harness.h"

FIXTURE(folder)
{
	char path[32];
};

static int save_text(const char *path, const char *text, struct pmukit_error *err)
{
	return save_bytes(path, &(struct bytes){ (u8 *)text, strlen(text), 0 }, err);
}

static bool holds(const char *path, const char *text)
{
	char *found = file_read(AT_FDCWD, path, 100, NULL, NULL);
	bool same = found && !strcmp(found, text);

	free(found);
	return same;
}

static int nr_files(void)
{
	DIR *dir = opendir(".");
	int nr = -2;

	while (readdir(dir))
		nr++;
	closedir(dir);
	return nr;
}

FIXTURE_SETUP(folder)
{
	strcpy(self->path, "/tmp/save-XXXXXX");
	ASSERT_EQ(0, chdir(mkdtemp(self->path)));
	ASSERT_EQ(0, save_text("out", "older", NULL));
}

FIXTURE_TEARDOWN(folder)
{
	unlink("out");
	unlink("link");
	EXPECT_EQ(0, rmdir(self->path));
}

TEST_F(folder, the_file_changes_only_at_the_end)
{
	struct saved_file file;

	for (int ret = -1; ret <= 0; ret++) {
		ASSERT_EQ(0, save_open(&file, "out", NULL));
		fputs("newer", file.stream);
		fflush(file.stream);
		EXPECT_TRUE(holds("out", "older"));
		EXPECT_EQ(ret, save_close(&file, ret, NULL));
		EXPECT_EQ(1, nr_files());
	}
	EXPECT_TRUE(holds("out", "newer"));
}

TEST_F(folder, a_full_disk_keeps_the_older_file)
{
	struct rlimit usual, small;
	struct pmukit_error err;
	int ret;

	getrlimit(RLIMIT_FSIZE, &usual);
	small = (struct rlimit){ 3, usual.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &small);
	ret = save_text("out", "newer", &err);
	setrlimit(RLIMIT_FSIZE, &usual);
	EXPECT_EQ(-EFBIG, ret);
	EXPECT_STREQ("cannot write out: File too large", err.message);
	EXPECT_TRUE(holds("out", "older"));
}

TEST_F(folder, a_link_and_the_mode_stay)
{
	struct stat st;

	ASSERT_EQ(0, chmod("out", 0600) || symlink("out", "link"));
	ASSERT_EQ(0, save_text("link", "newer", NULL));
	EXPECT_TRUE(holds("out", "newer"));
	ASSERT_EQ(0, stat("out", &st));
	EXPECT_EQ(S_IFREG | 0600, st.st_mode);
}

TEST_F(folder, a_check_changes_nothing)
{
	EXPECT_EQ(0, save_check("out", NULL));
	EXPECT_EQ(0, save_check("new", NULL));
	EXPECT_EQ(0, save_check("/dev/null", NULL));
	EXPECT_EQ(-ENOENT, save_check("no/such", NULL));
	EXPECT_EQ(-ENOTDIR, save_check("out/below", NULL));
	EXPECT_EQ(-EISDIR, save_check(".", NULL));
	EXPECT_TRUE(holds("out", "older"));
	EXPECT_EQ(1, nr_files());
}

TEST_HARNESS_MAIN
