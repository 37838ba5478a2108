#include "cmd/remote/md5.h"

#include "base/text.h"

static const uint32_t sines[64] = {
	0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613,
	0xfd469501, 0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193,
	0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d,
	0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed,
	0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122,
	0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa,
	0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244,
	0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
	0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
	0xeb86d391
};

static void add_block(uint32_t state[4], const uint32_t words[16])
{
	static const uint8_t turns[4][4] = {
		{ 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
	};
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3];

	for (uint32_t i = 0; i < 64; i++) {
		const uint32_t mixes[] = { (b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d,
					   c ^ (b | ~d) };
		const uint32_t picks[] = { i, 5 * i + 1, 3 * i + 5, 7 * i };
		uint32_t sum = a + mixes[i / 16] + sines[i] + words[picks[i / 16] % 16];
		uint32_t turn = turns[i / 16][i % 4];

		a = d;
		d = c;
		c = b;
		b += sum << turn | sum >> (32 - turn);
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
}

/* The data is followed by one set bit, zeros, and its length in bits. */
static uint8_t padded_byte(struct span data, size_t padded_size, size_t index)
{
	if (index <= data.size)
		return index < data.size ? data.data[index] : 0x80;
	return index + 8 < padded_size ? 0 : (uint8_t)(8ULL * data.size >> 8 * (index % 8));
}

const char *md5_text(struct span data, char text[MD5_TEXT])
{
	uint32_t state[] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 }, words[16] = { 0 };
	size_t size = ALIGN_UP(data.size + 9, 64);

	for (size_t i = 0; i < size; i++) {
		words[i / 4 % 16] = words[i / 4 % 16] >> 8 | (uint32_t)padded_byte(data, size, i)
								     << 24;
		if (i % 64 == 63)
			add_block(state, words);
	}
	for (size_t i = 0; i < 4; i++)
		text_format(text + 8 * i, 9, "%08x", __builtin_bswap32(state[i]));
	return text;
}
