# SPDX-License-Identifier: GPL-2.0
# An SPE report, worked out from the rows of "pmukit decode --format jsonl" alone. $keys names the
# members to group by, and $got is the report as JSON. Prints "same", or some rows that differ.

def hex: .[2:] | explode | reduce .[] as $c (0; 16 * . + ($c - (if $c > 96 then 87 else 48 end)));
def bit($n): (.mask / pow(2; $n) | floor) % 2 == 1;
def count(f): map(select(f)) | length;
def ratio($part; $whole): if $whole == 0 then null else (100 * $part / $whole + 0.5 | floor) / 100 end;
def rate(part; whole): map(select(whole)) | ratio(100 * count(part); length);
def miss_rate($n): rate(bit($n + 1); bit($n) or bit($n + 1));
def rank($percent): if length == 0 then null else .[(length * $percent / 100 | ceil) - 1] end;
def predicated: .subclass // "" | test("PRED");

def figures($total; $all_sources):
	(map(.total_lat | values) | sort) as $latencies
	| (map(.source_name | values)) as $sources
	| {
		count: length,
		share_pct: ratio(100 * length; $total),
		mean_lat: ratio($latencies | add; $latencies | length),
		median_lat: ($latencies | rank(50)),
		p99_lat: ($latencies | rank(99)),
		sum_lat: ($latencies | add),
		l1_miss_pct: miss_rate(2),
		tlb_miss_pct: miss_rate(4),
		llc_miss_pct: miss_rate(8),
		mispredict_pct: rate(bit(7); .op == "branch"),
		taken_pct: rate(bit(6) | not; .op == "branch"),
		sve_partial_pct: rate(bit(17) and (bit(18) | not); predicated),
		sve_empty_pct: rate(bit(18); predicated),
		sve_predicated: count(predicated),
		loads: count(.op == "load"),
		stores: count(.op == "store"),
		branches: count(.op == "branch"),
	} + ($all_sources | map(. as $name | {
		"from_\(gsub("-"; "_"))": (if $sources == [] then null else $sources | count(. == $name) end)
	}) | add);

def key: . as $row | $keys | split(",") | map({ (.): $row[.] }) | add;

map(.mask = (.events | hex) | .page = (.va | if . then .[:-3] + "000" else . end))
| length as $total
| (map(.source_name | values) | unique) as $all_sources
| group_by(key) | map((.[0] | key) + figures($total; $all_sources)) as $expected
| ($got[0].rows | map(. as $row | $expected[0] | with_entries(.value = $row[.key]))) as $actual
| if ($expected | length) > 0 and ($expected | sort) == ($actual | sort) then "same"
  else { missing: ($expected - $actual)[:2], extra: ($actual - $expected)[:2] } end
