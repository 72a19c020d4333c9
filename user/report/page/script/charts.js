// SPDX-License-Identifier: MIT
// Bar charts, and the latency histograms that are made of them.
import { h, note, svg } from './dom.js';
import { grouped, percent, unit } from './format.js';
import { bucketStart, query } from './query.js';
import { once } from './data.js';

/** @import { Groups } from './query.js' */

/** A bar that is not 0 is at least this part of the chart's height, so that it is seen. */
const LOWEST_BAR = 0.04;

/** @type {(values: ArrayLike<number>) => number} */
export function largest(values) {
	let most = 0;

	for (let i = 0; i < values.length; i++)
		most = Math.max(most, values[i]);
	return most;
}

/**
 * A path with a bar for each value, in a box that is 1 high and as wide as there are values.
 * @type {(values: ArrayLike<number>, peak: number, style: string, width?: number) => SVGElement}
 */
export const bars = (values, peak, style, width = 0.88) => svg('path', {
	class: style,
	d: Array.from(values, (value, x) => value ?
		`M${x} 1h${width}v-${Math.min(Math.max(value / peak, LOWEST_BAR), 1)}h-${width}z` : '').join(''),
});

/** @type {(width: number, label: string, ...parts: SVGElement[]) => SVGElement} */
export const chart = (width, label, ...parts) => svg('svg',
	{ viewBox: `0 0 ${width} 1`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
	parts);

/**
 * Labels under a chart. Each is at a part of its width.
 * @type {(labels: [number, string][]) => HTMLElement}
 */
export const ticks = labels => h('div', { class: 'ticks' }, labels.map(([at, text]) =>
	h('span', { style: `left:${100 * at}%`, class: at < 0.03 && 'first' || at > 0.97 && 'last' }, text)));

/** All histograms have one scale, which ends after the page's longest latency. */
const bucketsShown = once(() => {
	const buckets = query([], []).histogram(0);

	return 4 * Math.ceil((buckets.findLastIndex(Boolean) + 1) / 4);
});

/** @type {(bucket: number) => string} */
const cyclesOf = bucket => `${grouped(bucketStart(bucket))} to ` +
	`${grouped(bucketStart(bucket + 1) - 1)} cycles`;

/** @type {(counts: number[], ...more: SVGElement[]) => SVGElement} */
export function sparkline(counts, ...more) {
	const peak = largest(counts);

	return chart(bucketsShown(), `Most often ${cyclesOf(counts.indexOf(peak))}`,
		bars(counts, peak, 'bar'), ...more);
}

/** @type {(groups: Groups, group: number, title: string) => HTMLElement} */
export function histogram(groups, group, title) {
	const counts = groups.histogram(group), width = bucketsShown();
	const total = counts.reduce((sum, count) => sum + count), mark = groups.estimated ? '≈' : '';
	const { median, p99, estimated } = groups.percentiles(), roughly = estimated[group] ? '≈' : '';
	const tips = counts.slice(0, width).map((count, x) =>
		svg('rect', { x, width: 1, height: 1, class: 'tip' }, svg('title', {},
			`${cyclesOf(x)}: ${mark}${grouped(count)} ${unit}, ${percent(count, total)}`)));

	return h('figure', { class: 'histogram' },
		h('figcaption', {}, h('b', {}, title), median[group] >= 0 && note(
			`median ${roughly}${grouped(median[group])}, p99 ${roughly}${grouped(p99[group])}`,
			groups.estimated && ', estimated')),
		sparkline(counts, ...tips),
		ticks([0, 1, 2, 3, 4].map(i => [i / 4, grouped(bucketStart(i * width / 4))])));
}
