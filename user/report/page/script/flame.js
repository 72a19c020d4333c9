// SPDX-License-Identifier: MIT
// The flame graph, with search, zoom and inversion. For the keyboard it is a tree.
import { fill, h, note, searchBox } from './dom.js';
import { grouped, percent, unit, visible } from './format.js';
import { caveats, functionLink } from './listing.js';
import { countError } from './metrics.js';
import { Box } from './stacks.js';
import { go, parameter, remember } from './state.js';
import { scroller } from './table.js';

/**
 * @import { Frame, Stacks } from './stacks.js'
 * @typedef {{ box: Box, left: number, width: number, node: HTMLElement }} Placed
 */

const ROW_PIXELS = 20;
/** Narrower boxes, as a part of the graph's width, wait for a zoom. */
const NARROWEST = 0.002;
/** Deep stacks get fewer, wider boxes, so that drawing stays quick. */
const MOST_BOXES = 2500;

/** @type {(frame: Frame | null) => number} */
function hueOf(frame) {
	const hash = [...frame?.name ?? ''].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 997, 0);

	return (frame?.dso?.startsWith('[kernel') ? 165 : 14) + hash % 36;
}

export class Flame {
	/**
	 * @param {Stacks} stacks What the widths show.
	 * @param {[Stacks, Stacks] | null} compared Before and after, if colours are to show change.
	 */
	constructor(stacks, compared) {
		this.stacks = stacks;
		this.compared = compared;
		this.all = compared ?? [stacks];
		this.inverted = parameter('invert') !== null;
		this.zoomed = new Box(null, null, this.inverted);
		for (const id of parameter('zoom')?.split('.') ?? [])
			this.zoomed = this.zoomed.children(this.all)
				.find(box => String(box.frame?.id) === id && box.count(stacks)) ?? this.zoomed;
		this.detail = h('p', { class: 'detail', id: 'frame' });
		this.matches = h('span', { class: 'note', role: 'status', id: 'matched' });
		/** @type {Placed[]} */
		this.placed = this.zoomed.path().slice(0, -1).map(box => this.place(box, 0, 1));
		this.layOut();
		this.current = this.placed[this.zoomed.depth];
		this.current.node.tabIndex = 0;
		this.current.node.dataset.focus = 'frame';
		this.describe(this.zoomed);
		this.search();
	}

	layOut() {
		const whole = this.zoomed.count(this.stacks);
		const found = [{ box: this.zoomed, left: 0, width: 1 }];

		for (const parent of found) {
			let { left } = parent;

			parent.box.children(this.all).map(box => ({ box, width: box.count(this.stacks) / whole }))
				.filter(({ width }) => width >= NARROWEST).sort((a, b) => b.width - a.width)
				.forEach(({ box, width }) => {
					found.push({ box, left, width });
					left += width;
				});
		}
		// A box is never wider than its parent, and comes after it, so none loses its parent.
		found.sort((a, b) => b.width - a.width).slice(0, MOST_BOXES)
			.sort((a, b) => a.left - b.left || a.box.depth - b.box.depth)
			.forEach(({ box, left, width }) => this.placed.push(this.place(box, left, width)));
	}

	/**
	 * Of a box's share, in points.
	 * @param {Box} box
	 */
	change(box) {
		const [before, after] = this.all.map(stacks => 100 * box.count(stacks) / stacks.total || 0);

		return { before, after, points: after - before };
	}

	/** @param {Box} box */
	colour(box) {
		if (!this.compared)
			return `--hue:${hueOf(box.frame)}`;
		const { before, after, points } = this.change(box);

		return `--hue:${points > 0 ? 4 : 212};` +
			`--strength:${Math.min(2 * Math.abs(points) / Math.max(before, after), 1)}`;
	}

	/** @param {Box} box @param {number} left @param {number} width @returns {Placed} */
	place(box, left, width) {
		const name = box.frame?.name ?? 'all';
		const node = h('div', {
			role: 'treeitem', tabindex: -1, 'aria-level': box.depth + 1, 'aria-describedby': 'frame',
			class: `${box.frame?.kind ?? 'thread'}${box.depth < this.zoomed.depth ? ' above' : ''}`,
			style: `left:${100 * left}%;width:${100 * width}%;top:${ROW_PIXELS * box.depth}px;` +
				this.colour(box),
			click: () => this.zoom(box), pointerenter: () => this.describe(box),
			focus: () => this.describe(box),
		}, name);

		return { box, left, width, node };
	}

	/** @param {Box} box */
	zoom(box) {
		go({ zoom: box.path().slice(1).map(({ frame }) => frame?.id).join('.') || null });
	}

	/** @param {string} label @param {number} count */
	figure(label, count) {
		const { groups, total } = this.stacks, error = countError(groups, count / groups.cube.weight);

		return h('span', {}, `${label} `, h('b', {}, error > 0 && '≈', grouped(count)),
			error > 0 && ` ±${grouped(error)}`, ` ${unit}, ${percent(count, total)}`);
	}

	/** @param {Box} box */
	describe(box) {
		const { frame } = box, count = box.count(this.stacks), name = frame?.name ?? 'all';
		const { before, after } = this.change(box);
		const kind = frame && { thread: 'thread', inlined: 'inlined', function: frame.dso, rest: '' }[
			frame.kind];
		const leaf = box.path()[1]?.frame?.name;

		fill(this.detail, h('span', { class: 'name' }, frame?.symbol && !this.compared ?
			h('a', { href: functionLink(frame.symbol, frame.dso) }, name) : h('b', {}, name),
		kind && h('span', { class: 'note' }, ` ${kind}`)),
		this.inverted && frame ?
			this.figure(box.depth > 1 ? `Self of ${leaf}, by this path` : 'Self', count) :
			[this.figure(frame ? 'Inclusive, on this path' : 'Inclusive', count),
				frame && this.figure('Self', this.stacks.self[box.node])],
		this.compared && h('span', {}, `Before ${percent(before, 100)}, after ${percent(after, 100)}`));
	}

	search() {
		const wanted = (parameter('find') ?? '').trim().toLowerCase(), { stacks } = this;
		/** @type {(frame: Frame | null) => boolean} */
		const test = frame => !!wanted && !!frame && visible(frame.name).toLowerCase().includes(wanted);
		const count = wanted ? stacks.matched(test) : 0, mark = stacks.groups.estimated ? '≈' : '';

		for (const { box, node } of this.placed) {
			node.classList.toggle('match', test(box.frame));
			node.classList.toggle('other', !!wanted && !test(box.frame));
		}
		fill(this.matches, wanted && `Matched, inclusive: ${mark}${grouped(count)} ${unit}, ` +
			`${mark}${percent(count, stacks.total)}`);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { placed } = this, from = placed.find(({ node }) => node === event.target);

		if (!from || event.altKey || event.metaKey)
			return;
		const row = placed.filter(({ box }) => box.depth === from.box.depth);
		const moves = {
			ArrowUp: placed.find(({ box }) => box === from.box.parent),
			ArrowDown: placed.find(({ box }) => box.parent === from.box),
			ArrowLeft: row[row.indexOf(from) - 1], ArrowRight: row[row.indexOf(from) + 1],
			Home: placed[0],
		};

		if (event.key === 'Enter' || event.key === ' ')
			this.zoom(from.box);
		else if (event.key === 'Escape')
			this.zoom(placed[0].box);
		else if (event.key in moves)
			this.focus(moves[/** @type {keyof moves} */ (event.key)] ?? from);
		else
			return;
		event.preventDefault();
	}

	/** @param {Placed} placed */
	focus(placed) {
		this.current.node.tabIndex = -1;
		this.current = placed;
		placed.node.tabIndex = 0;
		placed.node.focus();
	}

	/** @param {HTMLElement[]} tools More of them. */
	draw(...tools) {
		const depth = this.placed.reduce((deepest, { box }) => Math.max(deepest, box.depth), 0);
		const search = searchBox('Search functions', parameter('find') ?? '', text => {
			remember({ find: text || null });
			this.search();
		});
		const graph = h('div', {
			class: this.compared ? 'flame compared' : 'flame', role: 'tree',
			'aria-label': 'Flame graph', style: `height:${ROW_PIXELS * (depth + 1)}px`,
			keydown: event => this.press(event),
			pointerleave: () => this.describe(this.current.box),
		}, this.placed.map(({ node }) => node));
		const box = scroller('Flame graph', graph);

		// The graph itself takes the focus, and its keys scroll.
		box.removeAttribute('tabindex');
		return [
			...caveats(this.stacks.groups).map(text => h('p', { class: 'caveat' }, text)),
			h('div', { class: 'tools' }, search,
				h('button', {
					'aria-pressed': String(this.inverted), 'data-focus': 'invert',
					click: () => go({ invert: this.inverted ? null : '1', zoom: null }),
				}, 'Invert'), tools,
				this.zoomed.frame && h('button', { 'data-focus': 'frame-reset',
					click: () => go({ zoom: null }) }, 'Zoom out'), this.matches),
			box, this.detail,
			note(this.inverted ? 'Callers are below their callees. ' : 'Callees are below their callers. ',
				'Click a frame, or press Enter on it, to zoom and see those too narrow to draw. ',
				'The arrow keys move, and Escape zooms out.'),
		];
	}
}
