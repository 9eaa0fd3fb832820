# SPDX-License-Identifier: GPL-2.0
# Rearrange pages of docs/reference into the Markdown of one man page, whose name is in `self`.
#
# The first page has a comment "NAME ...", then its title and opening, and then the section Synopsis.
# Each further page becomes one section. A table must have two columns: it becomes a list of
# definitions, which fits a narrow terminal, and loses its header.

BEGIN {
	nr_pages = split("commands library abi schedule-format", pages)
	split("ibudget(1) libibudget(3) ibudget(4) ibudget-schedule(5)", man_pages)
	for (i = 1; i <= nr_pages; i++)
		man_page_of[pages[i] ".md"] = man_pages[i]
	man_page_of["locations.md"] = man_page_of["exit-status.md"] = man_page_of["commands.md"]
}

function fail(message) {
	printf "%s:%d: %s\n", FILENAME, FNR, message >"/dev/stderr"
	exit 1
}

# The opening is kept back, since a man page has its synopsis first.
function put(line) {
	if (file == 1 && sections == 0)
		opening = opening line "\n"
	else
		print line
}

# Where a reader who cannot click finds a link's target, or "" if it is in this man page.
function whereabouts(target) {
	sub(/#.*/, "", target)
	if (target in man_page_of)
		return man_page_of[target] == self ? "" : man_page_of[target]
	if (target == "" || sub(/^\.\.\/\.\.\//, "", target))
		return target
	return sub(/^\.\.\//, "", target) ? "docs/" target : "docs/reference/" target
}

function unlink(line,    done, link, middle, place) {
	while (match(line, /\[[^][]*\]\([^)]*\)/)) {
		done = done substr(line, 1, RSTART - 1)
		link = substr(line, RSTART + 1, RLENGTH - 2)
		line = substr(line, RSTART + RLENGTH)
		middle = index(link, "](")
		place = whereabouts(substr(link, middle + 2))
		done = done substr(link, 1, middle - 1) (place == "" ? "" : " \\[*" place "*\\]")
	}
	if (index(line, "]("))
		fail("a link must be on one line")
	return done line
}

function cell(number) {
	return unlink(substr(cells[number], 2, length(cells[number]) - 2))
}

FNR == 1 { file++ }

/^```/ { in_code = !in_code }
/^```/ || in_code { put($0); next }

/^<!-- NAME / { print "# NAME\n\n" substr($0, 11, length($0) - 14) "\n" }
/^<!--/ { next }

/^# / {
	if (file > 1)
		print "\n" toupper($0)
	next
}

file == 1 && /^## / {
	if (++sections == 2)
		print "# DESCRIPTION\n" opening
	print toupper(substr($0, 2))
	next
}

file == 1 && /^###/ { print substr($0, 2); next }

/^\|/ {
	if (split($0, cells, "|") != 4)
		fail("a table of a man page must have two columns")
	if (++row > 2)
		put(cell(2) "\n: " cell(3) "\n")
	next
}

{ row = 0; put(unlink($0)) }

END {
	print "\n# SEE ALSO\n"
	for (i = 1; i <= nr_pages; i++) {
		if (man_pages[i] != self)
			others = others (others == "" ? "" : ", ") "**" man_pages[i]
	}
	gsub(/\(/, "**(", others)
	print others "\n"
	print "The files that this page names in brackets are in *share/doc/ibudget*, below */usr* or"
	print "wherever ibudget is installed."
}
