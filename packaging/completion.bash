# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Commands and options come from the tool's own help, so they cannot fall behind it.

_ibudget() {
	local word=${COMP_WORDS[COMP_CWORD]} command=() choices i

	for ((i = 1; i < COMP_CWORD; i++)); do
		if [ "${COMP_WORDS[i]}" = -- ]; then
			_command_offset $((i + 1))
			return
		fi
	done
	((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == -* ]] || command=("${COMP_WORDS[1]}")

	case ${COMP_WORDS[COMP_CWORD - 1]}:${command[0]-} in
	--engine:*) choices="auto pmu step" ;;
	--clock:*) choices="auto branches instructions none" ;;
	--by:*) choices="mnemonic category symbol" ;;
	--strategy:*) choices="mixed uniform" ;;
	--then:) choices="trap stop kill gdb" ;;
	--then:*) choices="continue kill" ;;
	*)
		if [[ $word == -* ]]; then
			choices=$("$1" "${command[@]}" --help 2>/dev/null |
				sed -nE 's/^ +(-., |ibudget )?(--[a-z-]+).*/\2/p')
		elif ((COMP_CWORD == 1)); then
			choices=$("$1" --help | sed -nE 's/^  ibudget ([a-z][a-z-]*).*/\1/p')
		else
			return
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _ibudget ibudget
