// SPDX-License-Identifier: MIT
// The columns of figures, worked out from a group's sums. They have the names and the meanings of
// the columns of "pmukit report". An estimate also has an error, which holds about 19 times in 20.
import { sparkline } from './charts.js';
import { about, once } from './data.js';
import { h } from './dom.js';
import { percent } from './format.js';
import { query, sumOf } from './query.js';

/**
 * @import { Groups } from './query.js'
 * @import { ListColumn } from './listing.js'
 * @typedef {(groups: Groups) => Omit<ListColumn, 'name' | 'title'> & { evidence: Float64Array }}
 *	Metric A column is shown only if some group's evidence is not 0.
 */

/** @type {(groups: Groups, seen: number) => number} */
export function countError({ cube: { weight } }, seen) {
	return 2 * Math.sqrt((seen + 1) * weight * (weight - 1));
}

/**
 * In points, by Agresti and Coull's interval.
 * @type {(part: number, whole: number) => number}
 */
function rateError(part, whole) {
	const rate = (part + 2) / (whole + 4);

	return 200 * Math.sqrt(rate * (1 - rate) / (whole + 4)) + 100 * Math.abs(rate - part / whole);
}

/** @type {(groups: Groups, names: string[]) => Float64Array} */
function seenOf(groups, names) {
	const [first = names[0], ...more] = names.filter(name => groups.cube.columns.has(name));
	const sums = more.length ? groups.seen(first).slice() : groups.seen(first);

	for (const seen of more.map(name => groups.seen(name))) {
		for (let group = 0; group < sums.length; group++)
			sums[group] += seen[group];
	}
	return sums;
}

/**
 * A typed array's map() takes several times as long.
 * @type {(parts: Float64Array, wholes: Float64Array | number, scale: number) => Float64Array}
 */
function ratios(parts, wholes, scale) {
	const values = new Float64Array(parts.length);

	for (let group = 0; group < values.length; group++)
		values[group] = scale * parts[group] / (typeof wholes === 'number' ? wholes : wholes[group]);
	return values;
}

/** @type {(...names: string[]) => Metric} */
const amount = (...names) => groups => {
	const seen = seenOf(groups, names);

	return {
		type: 'amount', values: groups.estimated ? ratios(seen, 1, groups.cube.weight) : seen,
		evidence: seen, error: groups.estimated ? group => countError(groups, seen[group]) : undefined,
	};
};

/** @type {(part: string, ...whole: string[]) => Metric} */
const rate = (part, ...whole) => groups => {
	const parts = groups.seen(part), wholes = seenOf(groups, whole);

	return {
		type: 'percent', values: ratios(parts, wholes, 100), evidence: wholes,
		error: groups.estimated ? group => rateError(parts[group], wholes[group]) : undefined,
	};
};

/** @type {(...names: string[]) => Metric} */
const share = (...names) => groups => {
	const parts = seenOf(groups, names);
	const whole = groups.cube.hidden && names[0] === 'count' ?
		query([], groups.filters, true).total('count') : sumOf(parts);

	return {
		type: 'percent', values: ratios(parts, whole, 100), evidence: parts, bar: true,
		error: groups.estimated ? group => rateError(parts[group], whole) : undefined,
	};
};

/** @type {(groups: Groups) => Float64Array} */
function latencySquares(groups) {
	const squares = new Float64Array(groups.size);

	groups.eachLatency((group, latency, count) => {
		squares[group] += count * latency * latency;
	});
	return squares;
}

/** @type {(name: string) => Metric} */
const mean = name => groups => {
	const sums = groups.seen(`${name}_sum`), counts = groups.seen(`has_${name}`);
	const values = ratios(sums, counts, 1);
	const squares = once(() => latencySquares(groups));
	/** @type {(group: number) => number} */
	const error = group => name !== 'latency' || counts[group] < 30 ? Infinity :
		2 * Math.sqrt(Math.max(squares()[group] / counts[group] - values[group] ** 2, 0) /
			(counts[group] - 1));

	return { type: 'hundredths', values, evidence: counts, error: groups.estimated ? error : undefined };
};

/** @type {(name: string) => Metric} */
const totalOf = name => groups => ({
	type: 'amount', values: groups.sum(name), evidence: groups.seen(name),
	error: groups.estimated ? () => Infinity : undefined,
});

/** @type {(which: 'median' | 'p99') => Metric} */
const percentile = which => groups => ({
	type: 'amount', values: groups.percentiles()[which], evidence: groups.seen('has_latency'),
	error: group => groups.percentiles().estimated[group] ? Infinity : 0,
});

/** @type {Metric} */
const latencies = groups => ({
	type: 'chart', unsorted: true, values: groups.seen('has_latency'),
	evidence: groups.seen(groups.hasHistograms ? 'has_latency' : 'none'),
	draw: group => groups.seen('has_latency')[group] > 0 && sparkline(groups.histogram(group)),
});

/** @type {Metric} */
function dataSources(groups) {
	const names = [...groups.cube.columns.keys()].filter(name => name.startsWith('from_'));
	const totals = seenOf(groups, ['none', ...names]);
	/** @type {(group: number, name: string) => string} */
	const describe = (group, name) =>
		`${name.slice(5)} ${percent(groups.seen(name)[group], totals[group]).replace('.00', '')}`;
	/** @type {(group: number) => string[]} */
	const sorted = group => names.filter(name => groups.seen(name)[group])
		.sort((a, b) => groups.seen(b)[group] - groups.seen(a)[group]);

	return {
		type: 'text', values: totals, unsorted: true, evidence: totals,
		draw: group => totals[group] > 0 && h('span',
			{ title: sorted(group).map(name => describe(group, name)).join(', ') },
			groups.estimated && '≈', sorted(group).slice(0, 2).map(name => `${name.slice(5)} ` +
				`${Math.round(100 * groups.seen(name)[group] / totals[group])}%`).join(', ')),
	};
}

/** @type {Record<string, [string, Metric]>} */
const METRICS = {
	count: [about.unit, amount('count')],
	share_pct: ['Share', share('count')],
	period: ['Period', totalOf('period')],
	period_pct: ['Of period', groups =>
		({ ...share('period')(groups), error: totalOf('period')(groups).error })],
	cycles: ['Cycles', totalOf('cycles')],
	entries: ['Entered', amount('entries')],
	calls: ['Calls out', amount('calls')],
	taken: ['Taken', amount('taken')],
	not_taken: ['Not taken', amount('not_taken')],
	sum_lat: ['Total lat', totalOf('latency_sum')],
	mean_lat: ['Mean lat', mean('latency')],
	median_lat: ['Median', percentile('median')],
	p99_lat: ['P99', percentile('p99')],
	histogram: ['Latencies', latencies],
	mean_issue_lat: ['Issue', mean('issue')],
	mean_xlat_lat: ['Xlat', mean('translation')],
	l1_miss_pct: ['L1 miss', rate('l1_miss', 'l1')],
	// A CPU that reports nothing of its last-level cache would else seem never to miss it.
	llc_miss_per_access_pct: ['LLC miss', groups =>
		rate('llc_miss', groups.cube.columns.has('llc') ? 'cached' : 'llc')(groups)],
	tlb_miss_pct: ['TLB miss', rate('tlb_miss', 'tlb')],
	mispredict_pct: ['Mispred', rate('mispredict', 'outcome')],
	sve_partial_pct: ['SVE partial', rate('partial', 'predicated')],
	sve_empty_pct: ['SVE empty', rate('empty', 'predicated')],
	sources: ['Data from', dataSources],
	loads: ['Loads', amount('load')],
	writes: ['Writes', amount('write')],
	branches: ['Branches', amount('branch', 'taken', 'not_taken')],
	branch_share_pct: ['Share', share('branch', 'taken', 'not_taken')],
	mispredicts: ['Mispredicts', amount('mispredict')],
	taken_pct: ['Taken', groups => groups.cube.columns.has('outcome') ?
		rate('went', 'outcome')(groups) : rate('taken', 'taken', 'not_taken')(groups)],
};

const MISS_RATES = ['l1_miss_pct', 'llc_miss_per_access_pct', 'tlb_miss_pct'];

/** What each kind of table shows, as far as the source has it. */
export const FIGURES = {
	all: ['count', 'share_pct', 'period', 'period_pct', 'cycles', 'entries', 'calls', 'taken',
		'not_taken', 'sum_lat', 'mean_lat', 'median_lat', 'p99_lat', 'histogram', ...MISS_RATES,
		'mispredict_pct', 'sve_partial_pct', 'sve_empty_pct', 'mean_issue_lat', 'mean_xlat_lat',
		'sources'],
	brief: ['count', 'share_pct', 'period_pct', 'cycles', 'entries', 'sum_lat', 'mean_lat', 'p99_lat',
		'histogram', ...MISS_RATES, 'mispredict_pct'],
	code: ['count', 'share_pct', 'cycles', 'sum_lat', 'mean_lat', ...MISS_RATES, 'taken_pct',
		'mispredict_pct', 'sve_partial_pct', 'sources'],
	branches: ['branches', 'branch_share_pct', 'taken_pct', 'mispredicts', 'mispredict_pct'],
	data: ['count', 'share_pct', 'loads', 'writes', 'sum_lat', 'mean_lat', 'p99_lat', 'histogram',
		...MISS_RATES, 'sources'],
	sharing: ['count', 'writes', 'mean_lat', 'sources'],
};

/**
 * Columns that would say nothing are left out.
 * @type {(groups: Groups, names: string[]) => ListColumn[]}
 */
export const figureColumns = (groups, names) => names
	.map(name => ({ name, title: METRICS[name][0], ...METRICS[name][1](groups) }))
	.filter(({ evidence }) => sumOf(evidence) > 0);
