# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for pmukit. Commands and options come from its --help, and the names of PMUs,
# fields, aliases and sinks from sysfs. It does not need the bash-completion package.

# _pmukit_offer PREFIX TYPED SUFFIX NAME...: offer each name that starts with TYPED.
# Names are compared as text, never expanded: they may come from a stranger's sysfs tree.
_pmukit_offer() {
	local name

	for name in "${@:4}"; do
		if [[ $name == "$2"* && $name =~ ^[[:alnum:]_.-]+$ ]]; then
			COMPREPLY+=("$1$name$3")
		fi
	done
}

# _pmukit_entries PREFIX TYPED SUFFIX DIRECTORY...: offer the names in those directories.
_pmukit_entries() {
	local directory path

	for directory in "${@:4}"; do
		for path in "$directory"/*; do
			case $path in
			*.scale | *.unit | *.per-pkg | *.snapshot) ;;
			*) [[ -e $path ]] && _pmukit_offer "$1" "$2" "$3" "${path##*/}" ;;
			esac
		done
	done
}

# _pmukit_event TEXT: complete the last name in an event string.
_pmukit_event() {
	local slashes=${1//[^\/]/} typed=${1##*[/,\{@]} before pmu dirs

	before=${1%"$typed"}
	compopt -o nospace 2>/dev/null
	if ((${#slashes} % 2 == 0)); then
		[[ $before == */ ]] && return
		_pmukit_entries "$before" "$typed" / "$pmus"
		_pmukit_offer "$before" "$typed" '' cycles instructions cpu-clock task-clock dummy
		return
	fi
	pmu=${1%/*}
	pmu=${pmu##*[,\{]}
	dirs=("$pmus/$pmu")
	[[ -d ${dirs[0]} ]] || dirs=("$pmus/$pmu"_*)
	if [[ $before == *@ ]]; then
		_pmukit_entries "$before" "$typed" '' "${dirs[@]/%//sinks}"
		return
	fi
	_pmukit_entries "$before" "$typed" '=' "${dirs[@]/%//format}"
	_pmukit_entries "$before" "$typed" '' "${dirs[@]/%//events}"
	_pmukit_offer "$before" "$typed" '=' name period freq config{,1,2,3,4}
}

# _pmukit_help SED_SCRIPT COMMAND...: offer what the script picks from that command's help.
_pmukit_help() {
	local names

	mapfile -t names < <("$program" "${@:2}" --help 2>/dev/null | sed -nE "$1" | sort -u)
	_pmukit_offer '' "$current" '' "${names[@]}"
}

_pmukit_word() {
	local command=${words[1]} previous=${words[-2]}

	if ((${#words[@]} == 2)); then
		_pmukit_help 's/^  ([a-z]+) .*/\1/p'
		_pmukit_offer '' "$current" '' --help --version
	elif [[ " ${words[*]:0:${#words[@]}-1} " == *' -- '* ]]; then
		[[ $previous == -- ]] && mapfile -t COMPREPLY < <(compgen -c -- "$current")
	elif [[ $current == --event=* ]]; then
		_pmukit_event "${current#*=}"
		COMPREPLY=("${COMPREPLY[@]/#/--event=}")
	elif [[ $current == -* ]]; then
		_pmukit_help 's/^ +(-., )?(--[a-z][a-z-]*).*/\2/p' "$command"
		_pmukit_offer '' "$current" '' --help
	elif [[ $previous == --default ]]; then
		compopt -o nospace 2>/dev/null
		_pmukit_entries '' "$current" '=' "$pmus"/*/format
	elif [[ $previous == --sysfs || ($command == sim && $previous == clone) ]]; then
		return
	elif [[ $command == parse || $previous == -e || $previous == --event ]]; then
		_pmukit_event "$current"
	elif [[ $command == help ]]; then
		_pmukit_help 's/^  ([a-z]+) .*/\1/p'
	elif [[ $command == sim && ${#words[@]} == 3 ]]; then
		_pmukit_help 's/.*pmukit sim ([a-z]+).*/\1/p' sim
	elif [[ $command == list || ($command == sim && ${#words[@]} == 4) ]]; then
		_pmukit_entries '' "$current" '' "$pmus"
	fi
}

_pmukit() {
	local line=${COMP_LINE:0:COMP_POINT} root=${SYSFS_PATH:-/sys} words current program pmus i

	# Readline also splits words at '=', ':' and '@', which event strings are full of.
	read -ra words <<<"${line//[\'\"]/}"
	[[ $line == *[[:space:]] ]] && words+=('')
	((${#words[@]} > 1)) || return
	current=${words[-1]}
	program=${words[0]/#\~/$HOME}
	for ((i = 2; i < ${#words[@]} - 1; i++)); do
		[[ ${words[i]} == --sysfs ]] && root=${words[i + 1]}
		[[ ${words[i]} == --sysfs=* ]] && root=${words[i]#*=}
	done
	pmus=${root/#\~/$HOME}/bus/event_source/devices
	COMPREPLY=()
	_pmukit_word
	# Only the part that readline passed as $2 gets replaced.
	current=${current%"$2"}
	COMPREPLY=("${COMPREPLY[@]#"$current"}")
}

complete -o default -F _pmukit pmukit
