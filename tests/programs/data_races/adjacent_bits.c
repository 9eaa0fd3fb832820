// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads each set a bit field of their own, but adjacent bit fields are one location. The
 * twin's fields are neighboring bytes, which are two.
 */
#include "race.h"

static struct {
	unsigned char is_read : 1;
	unsigned char is_written : 1;
} bits;

static struct {
	unsigned char is_read;
	unsigned char is_written;
} bytes;

static void mark_read(void)
{
	if (is_fixed)
		bytes.is_read = 1;
	else
		bits.is_read = 1; /* RACE */
}

static void mark_written(void)
{
	if (is_fixed)
		bytes.is_written = 1;
	else
		bits.is_written = 1; /* RACE */
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(mark_read, mark_written);
	keep(bits.is_read + bits.is_written + bytes.is_read + bytes.is_written);
	return 0;
}
