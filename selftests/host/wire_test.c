// SPDX-License-Identifier: GPL-2.0
/* The encoders that choose among forms, against readers written from the formats. */
#include <wire/etm.h>
#include <wire/frame.h>

#include "kselftest_harness.h"
#include "selftests/random.h"

#define ROUNDS	  2000
#define BYTES_MAX 100

struct tagged {
	u8 id, byte;
};

static size_t unframe(const u8 *frame, const u8 *end, struct tagged *out)
{
	size_t nr = 0;
	u8 id = 0xff;

	for (; frame < end; frame += 16) {
		for (int i = 0; i < 15; i += 2) {
			bool flag = (frame[15] >> (i / 2)) & 1, is_id = frame[i] & 1;
			u8 odd_id = is_id && !flag ? frame[i] >> 1 : id;

			if (is_id)
				id = frame[i] >> 1;
			else if (id)
				out[nr++] = (struct tagged){ id, frame[i] | flag };
			if (i < 14 && odd_id)
				out[nr++] = (struct tagged){ odd_id, frame[i + 1] };
		}
	}
	return nr;
}

TEST(frames_keep_each_byte_with_its_id)
{
	u64 seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		struct tagged in[BYTES_MAX], out[4 * BYTES_MAX];
		size_t nr = random_below(&seed, BYTES_MAX);
		u8 frames[4 * BYTES_MAX], *end = frames, id = 1;
		struct cs_framer framer = {};

		for (size_t i = 0; i < nr; i++) {
			id = random_below(&seed, 4) ? id : 1 + random_below(&seed, CS_ID_MAX);
			in[i] = (struct tagged){ id, random_next(&seed) };
			end = cs_frame_put(&framer, end, id, &in[i].byte, 1);
		}
		end = cs_frame_flush(&framer, end);
		ASSERT_EQ(0, (end - frames) % 16);
		ASSERT_EQ(nr, unframe(frames, end, out));
		ASSERT_EQ(0, memcmp(in, out, nr * sizeof(*in)));
	}
}

static char *spell_atoms(char *text, u8 header)
{
	static const char *const fixed[256] = {
		[0xdc] = "NEEE",  [0xdd] = "NNNN",  [0xde] = "NENE",  [0xdf] = "ENEN",
		[0xd5] = "NNNNN", [0xd6] = "NENEN", [0xd7] = "ENENE", [0xf5] = "NEEEE",
	};
	int count = header >= 0xf8 ? 3 : header >= 0xf6 ? 1 : (header & 0xfc) == 0xd8 ? 2 : 0;

	if (fixed[header])
		return stpcpy(text, fixed[header]);
	for (int i = 0; i < count; i++)
		*text++ = (header >> i) & 1 ? 'E' : 'N';
	if (count)
		return text;
	count = (header & 0x1f) + 3;
	memset(text, 'E', count);
	return stpcpy(text + count, header & 0x20 ? "N" : "E");
}

TEST(atoms_spell_what_they_were_given)
{
	u64 seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		unsigned int count = 1 + random_below(&seed, 64);
		char expected[65] = {}, text[128] = {}, *at = text;
		u64 atoms = 0;
		u8 packets[64], *end;

		for (int i = 0; i <= round % 5; i++)
			atoms |= random_next(&seed);
		for (unsigned int i = 0; i < count; i++)
			expected[i] = (atoms >> i) & 1 ? 'E' : 'N';
		end = etm_put_atoms(packets, atoms, count);
		ASSERT_LE(end - packets, DIV_ROUND_UP(count, 3));
		for (const u8 *p = packets; p < end; p++)
			at = spell_atoms(at, *p);
		ASSERT_STREQ(expected, text);
	}
}

TEST_HARNESS_MAIN
