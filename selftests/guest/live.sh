# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the spe and etm models share.

# shellcheck source=selftests/guest/recorder.sh
. "$(dirname "${BASH_SOURCE[0]}")/recorder.sh"

# load_model MODEL [TERM]...: that model under the name that perf expects.
load_model() {
	local -A names=([spe]=arm_spe_0 [etm]=cs_etm)
	local IFS=';'

	load_module "pmu=name=${names[$1]};model=$*"
}

# perf record and perf script, without the work that takes them longest under emulation.
perf_record() {
	perf record -q -N -B --no-bpf-event "$@" >printed
}

perf_script() {
	perf script --kallsyms /dev/null --no-inline --no-demangle "$@"
}

# Each of these gives "FUNCTION CALLS" for the functions in the file "printed".
calls_by_program() {
	awk '{ calls[$1] += $2 } END { for (name in calls) print name, calls[name] }' printed | sort
}

calls_by_perf() {
	perf_script --itrace=b -F flags,addr,sym,symoff |
		awk 'NR == FNR { calls[$1] = 0; next }
			$1 == "call" && sub(/\+0x0$/, "", $NF) && $NF in calls { calls[$NF]++ }
			END { for (name in calls) print name, calls[name] }' printed - | sort
}

calls_by_pmukit() {
	rows cpu,kind,branch,symbol |
		awk -F '[ ,]' 'NR == FNR { calls[$1] = 0; next }
			called[$1] && $4 in calls { calls[$4]++ }
			{ called[$1] = $2 == "range" && $3 ~ /call/ }
			END { for (name in calls) print name, calls[name] }' printed - | sort
}

expect_calls() {
	[[ -s printed ]] || fail "the program counted no calls"
	expect_eq "$(calls_by_perf)" "$(calls_by_program)" "calls in perf script"
	expect_eq "$(calls_by_pmukit)" "$(calls_by_program)" "calls in pmukit decode"
}

# Each load and store that straight-loop printed was sampled, and only ever at its own address.
expect_every_access() {
	perf_script --itrace=M -F ip,sym,addr | awk '$NF == "straight" { print $(NF - 1), $1 }' |
		grep -v ' 0$' | sort -u >sampled
	awk '$2 != "branch" { print $1, $3 }' printed | sort | diff - sampled
}

# laps_for RECORDS: the laps of straight-loop that give that many SPE samples. Time would not do as
# the measure, since a guest's clock runs on while a busy host gives it no CPU.
laps_for() {
	pmukit record -q -e arm_spe_0//u straight-loop 1000000 >printed
	echo $((1000000 * $1 / $(rows pc --symbol straight | wc -l)))
}

# The functions that ETM ranges lie in, on a line.
traced_functions() {
	rows kind,symbol | sed -n 's/^range,//p' | sort -u | xargs
}
