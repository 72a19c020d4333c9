// SPDX-License-Identifier: MIT
// A type's members in order, with its holes and the ends of its cache lines.
import { largest } from './charts.js';
import { lineSize, reportLine } from './command.js';
import { about, dimensions } from './data.js';
import { card, h, note } from './dom.js';
import { counted } from './format.js';
import { caveats, tableColumns, upTo } from './listing.js';
import { FIGURES, figureColumns } from './metrics.js';
import { query } from './query.js';
import { within } from './state.js';
import { columnHeading, drawCell, scroller } from './table.js';

/** @typedef {{ name: string | null, offset: number, size: number, group: number }} Member */

const LINES_DRAWN = 8;

/**
 * A strip for each cache line, in which a member is as wide as it is large.
 * @type {(members: Member[], heat: Float64Array, size: number) => HTMLElement}
 */
function byteMap(members, heat, size) {
	const bytes = about.line_size, peak = largest(heat);
	/** @type {(member: Member, start: number) => HTMLElement | false} */
	const part = ({ name, offset, size: own, group }, start) => {
		const from = Math.max(offset, start), to = Math.min(offset + own, start + bytes);

		return name !== null && from < to && h('span', {
			title: name, style: `left:${100 * (from - start) / bytes}%;` +
				`width:${100 * (to - from) / bytes}%;--heat:${heat[group] / peak || 0}`,
		}, name);
	};

	return h('div', { class: 'bytes', role: 'img', 'aria-label': 'The members in their cache lines' },
		upTo(Math.min(Math.ceil(size / bytes), LINES_DRAWN)).map(line =>
			h('div', { style: `--part:${100 * (size / bytes - line)}%` },
				members.map(member => part(member, line * bytes)))));
}

/** @type {(type: string) => HTMLElement} */
export function layoutCard(type) {
	const table = dimensions.get('layout'), rows = table?.find({ type }) ?? [];

	if (!table || !rows.length)
		return note('The page has no layout of this type.');
	const groups = query(['layout'], within({ type })), accessed = groups.rows('layout');
	const members = rows.map(row => ({
		name: table.cell('slot', row), offset: table.values('start')[row],
		size: table.values('size')[row], group: accessed.indexOf(row),
	}));
	const keys = tableColumns(table, rows, ['start', 'size', 'slot', 'slot_type']);
	const figures = figureColumns(groups, FIGURES.data), columns = [...keys, ...figures];
	const size = members.reduce((end, member) => Math.max(end, member.offset + member.size), 0);
	/** @type {(member: Member) => number} */
	const lineOf = member => Math.floor(member.offset / about.line_size);
	const body = members.flatMap((member, i) => [
		i > 0 && lineOf(member) > lineOf(members[i - 1]) && h('tr', { class: 'boundary' },
			h('td', { colspan: columns.length }, `Cache line ${lineOf(member)}, from byte ` +
				`${lineOf(member) * about.line_size}`)),
		h('tr', { class: member.name === null && 'hole' }, keys.map(column => drawCell(column, i)),
			figures.map(column => member.group < 0 ? h('td') : drawCell(column, member.group))),
	]);

	return card('layout', 'Layout', `${counted(size, 'byte')}; lines are those of an aligned object`,
		caveats(groups).map(text => h('p', { class: 'caveat' }, text)),
		byteMap(members, groups.seen(groups.total('latency_sum') ? 'latency_sum' : 'count'), size),
		scroller('Members', h('table', {},
			h('thead', {}, h('tr', {}, columns.map(column => columnHeading(column, column.title)))),
			h('tbody', {}, body))),
		reportLine([['layout', type], ...lineSize]));
}
