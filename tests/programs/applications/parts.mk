# SPDX-License-Identifier: GPL-2.0
# Eight jobs, of which a second make does half, so that both use the job server.

total: 1.part 2.part 3.part 4.part others
	@sort -n *.part | uniq | wc -l

others:
	@$(MAKE) -s -f parts.mk 5.part 6.part 7.part 8.part

%.part:
	@seq $* 8 800 | sort -r >$@
