#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Two writers on one database. Each row is one more than the largest before it.
set -eu

write() {
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		echo "BEGIN IMMEDIATE;
			INSERT INTO rows SELECT $1, coalesce(max(number), 0) + 1 FROM rows;
			COMMIT;"
	done | sqlite3 -bail -cmd '.timeout 600000' database
}

sqlite3 database 'CREATE TABLE rows(writer, number)'
write 1 &
write 2
wait $!
sqlite3 database 'SELECT count(*), sum(writer), sum(number) FROM rows; PRAGMA integrity_check'
