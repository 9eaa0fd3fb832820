// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <sodium.h>

#include "base/generator.h"
#include "base/random.h"

_Static_assert(crypto_stream_chacha20_KEYBYTES == GENERATOR_KEY_SIZE, "a key is ChaCha20's");

static void start_library(void)
{
	if (sodium_init() < 0)
		g_error("libsodium does not start; check that the kernel gives random bytes");
}

void generator_make_key(uint8_t key[GENERATOR_KEY_SIZE])
{
	start_library();
	crypto_stream_chacha20_keygen(key);
}

void generator_draw(struct generator *generator, void *bytes, size_t size)
{
	if (generator->key) {
		/* Each draw has a nonce of its own, so no two share a byte of the stream. */
		uint64_t nonce = htole64(generator->state++);

		start_library();
		crypto_stream_chacha20(bytes, size, (const uint8_t *)&nonce, generator->key);
		return;
	}
	for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
		uint64_t word = random_next(&generator->state);

		memcpy((uint8_t *)bytes + done, &word, MIN(size - done, sizeof(word)));
	}
}
