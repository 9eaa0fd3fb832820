#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Make a repository of 20 commits, each with a tree and a blob of its own, all as loose objects.
set -eu

git init -q -b main --template= .
git config pack.threads 4
for commit in $(seq 20); do
	echo "commit refs/heads/main"
	echo "committer A <a@example.invalid> $((1000000000 + commit)) +0000"
	printf 'data <<END\nCommit %s\nEND\n' "$commit"
	printf 'M 644 inline file%s\ndata <<END\n' $((commit % 4))
	seq $((100 * commit))
	echo END
done | git -c fastimport.unpackLimit=100 fast-import --quiet
