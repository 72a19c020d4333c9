# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# make_snapshot DIR [FORMAT [TEXT_TRACE]]: a core whose code at 0x401000 is "nop; b .-4", its ETMv4
# with ID 0x10, an STM with ID 0x20, and one buffer. By default the loop runs three times.
make_snapshot() {
	local format=${2:-coresight} framing=

	mkdir -p "$1"
	printf '%s\n' '[snapshot]' version=1.0 '[device_list]' device0=cpu.ini device1=etm.ini \
		device2=other.ini '[trace]' metadata=trace.ini >"$1/snapshot.ini"
	printf '%s\n' '[trace_buffers]' buffers=buffer0 '[buffer0]' name=ETB_0 file=trace.bin \
		"format=$format" '[source_buffers]' ETM_0=ETB_0 STM_0=ETB_0 \
		'[core_trace_sources]' cpu_0=ETM_0 >"$1/trace.ini"
	printf '%s\n' '[device]' name=cpu_0 class=core type=Cortex-A53 '[regs]' 'PC(size:64)=0' \
		'[dump1]' file=code.bin address=0x401000 offset=4 length=8 space=N >"$1/cpu.ini"
	printf '%s\n' '[device]' name=ETM_0 class=trace_source type=ETM4.4 '[regs]' \
		'TRCCONFIGR(0x004)=0x41' 'TRCTRACEIDR(id:0x10)=0x10' TRCIDR0=0x28000ea1 \
		TRCIDR2=0x20001088 >"$1/etm.ini"
	printf '%s\n' '[device]' name=STM_0 class=trace_source type=STM '[regs]' \
		STMTCSR=0x00200005 >"$1/other.ini"
	printf 'skip\x1f\x20\x03\xd5\xff\xff\xff\x17' >"$1/code.bin"
	[[ $format != source_data ]] || framing=unframed
	printf '%s\n' "trace etm context $framing" 'thread 7' "${3:-start 0x401000
		atoms EEE}" | pmukit asm - --raw -o "$1/trace.bin"
}
