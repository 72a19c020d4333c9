// SPDX-License-Identifier: MIT
// Activity and loss over time, in all and for each CPU. A drag, or either handle, selects a span.
import { bars, chart, largest, ticks } from './charts.js';
import { about, dimension, fixed, once } from './data.js';
import { fill, h, note, set, svg } from './dom.js';
import { counted, duration, grouped, offset, unit } from './format.js';
import { upTo } from './listing.js';
import { grandTotal, query, sumOf } from './query.js';
import { chosen, selectSteps, selectedSteps, selection, timeAt } from './state.js';

/**
 * @import { Axis } from './data.js'
 * @import { Filter } from './state.js'
 */

const LANE_PIXELS = 7;
const LANES_PIXELS = 64;
/** These colours suit a light page and a dark one. */
const SELECTED_LANE = [56, 126, 228], OTHER_LANE = [140, 148, 160], LOST_PIXEL = [226, 56, 64, 255];

/** @type {(axis: Axis, time: number) => number} */
const stepOf = (axis, time) => Math.floor((time - axis.origin) / axis.step);

/** @type {(axis: Axis, filters: Filter[]) => { counts: Float64Array, estimated: boolean }} */
function activity(axis, filters) {
	const groups = query(['time'], filters, true), sums = groups.sum('count');
	const times = dimension('time').values('time'), counts = new Float64Array(axis.steps);

	groups.rows('time').forEach((row, group) => {
		if (times[row] >= 0)
			counts[stepOf(axis, times[row])] = sums[group];
	});
	return { counts, estimated: groups.estimated };
}

/**
 * A round number of steps apart, as many as there is room for.
 * @type {(axis: Axis) => [number, string][]}
 */
function axisLabels(axis) {
	const room = Math.max(Math.min(innerWidth / 130, 10), 2);
	const every = [1, 2, 5, 10, 20, 25, 50, 100, 200].find(steps => axis.steps / steps <= room) ?? 1;

	return upTo(axis.steps + 1).filter(step => timeAt(step) % (every * axis.step) === 0)
		.map(step => [step / axis.steps, offset(timeAt(step))]);
}

export class Timeline {
	/** @param {Axis} axis */
	constructor(axis) {
		const losses = fixed.get('loss');

		this.axis = axis;
		this.all = activity(axis, []).counts;
		this.selected = this.all;
		this.losses = upTo(losses?.rows ?? 0).map(row => ({
			step: stepOf(axis, losses?.values('time')[row] ?? 0),
			cpu: losses?.cell('cpu', row) ?? null, what: losses?.cell('what', row),
		}));
		this.cpus = [...new Set(upTo(dimension('cpu').rows)
			.map(row => dimension('cpu').cell('cpu', row)))];
		this.grid = once(() => this.countByCpu());
		this.plot = h('div', { class: 'plot' });
		this.lanes = h('canvas', {
			width: axis.steps, height: this.cpus.length, role: 'img', hidden: this.cpus.length < 2,
			style: `height:${Math.min(this.cpus.length * LANE_PIXELS, LANES_PIXELS)}px`,
			'aria-label': 'Activity of each CPU over time',
		});
		this.handles = ['Start', 'End'].map((name, end) => h('div', {
			class: 'handle', role: 'slider', tabindex: 0, 'aria-label': `${name} of the span`,
			'aria-valuemin': 0, 'aria-valuemax': axis.steps, keydown: event => this.press(event, end),
		}));
		this.track = h('div', {
			class: 'track', pointerdown: event => this.grab(event),
			pointermove: event => this.move(event), pointerup: event => this.drop(event),
			pointercancel: () => this.update(), pointerleave: () => fill(this.readout),
		}, this.plot, this.lanes, this.handles);
		this.labels = h('div');
		this.caption = h('span');
		this.readout = h('span', { class: 'readout' });
		/** While dragging, the steps that stay selected. @type {[number, number] | null} */
		this.anchor = null;
		this.node = h('section', { id: 'timeline', 'aria-label': 'Timeline' },
			note(this.caption, this.readout), this.track, this.labels);
	}

	countByCpu() {
		const groups = query(['cpu', 'time'], [], true), sums = groups.sum('count');
		const cpus = groups.rows('cpu'), times = dimension('time').values('time');
		const lanes = upTo(dimension('cpu').rows)
			.map(row => this.cpus.indexOf(dimension('cpu').cell('cpu', row)));
		const grid = new Float64Array(this.axis.steps * this.cpus.length);

		groups.rows('time').forEach((row, group) => {
			if (times[row] >= 0)
				grid[lanes[cpus[group]] * this.axis.steps + stepOf(this.axis, times[row])] +=
					sums[group];
		});
		return grid;
	}

	/** A pixel for each step of each CPU. */
	drawLanes() {
		const { steps } = this.axis, grid = this.grid(), peak = largest(grid), cpus = chosen('cpu');
		const image = new ImageData(steps, this.cpus.length), { data } = image;

		this.cpus.forEach((cpu, lane) => {
			const [red, green, blue] = !cpus.length || cpus.includes(cpu ?? '') ? SELECTED_LANE : OTHER_LANE;

			for (let at = lane * steps; at < (lane + 1) * steps; at++) {
				data[4 * at] = red;
				data[4 * at + 1] = green;
				data[4 * at + 2] = blue;
				data[4 * at + 3] = grid[at] && 30 + 225 * Math.sqrt(grid[at] / peak);
			}
		});
		for (const { cpu, step } of this.losses.filter(loss => this.cpus.includes(loss.cpu)))
			data.set(LOST_PIXEL, 4 * (this.cpus.indexOf(cpu) * steps + step));
		this.lanes.getContext('2d')?.putImageData(image, 0, 0);
	}

	update() {
		const { axis, all } = this;
		const { counts, estimated } = activity(axis, selection('time'));
		// Beside the whole, a small selection would be a flat line.
		const isSmall = largest(counts) < largest(all) / 5, peak = largest(isSmall ? counts : all);
		const lost = [...new Set(this.losses.map(loss => loss.step))];
		const untimed = grandTotal() - sumOf(all);

		this.anchor = null;
		this.selected = counts;
		this.estimated = estimated;
		fill(this.plot, chart(axis.steps, `${about.unit} over time`, bars(isSmall ? [] : all, peak, 'rest', 1),
			bars(counts, peak, 'bar', 1),
			...lost.map(x => svg('rect', { x, width: 1, height: 0.18, class: 'loss' }))));
		fill(this.labels, ticks(axisLabels(axis)));
		fill(this.caption, `${about.unit} in each ${duration(axis.step)}, up to `, estimated && '≈',
			grouped(largest(counts)),
			!this.lanes.hidden && `; below, a lane for each of ${this.cpus.length} CPUs`,
			lost.length > 0 && '; loss in red', axis.in_ticks && '; times are a counter\'s ticks',
			untimed > 0 && `; ${grouped(untimed)} have no time`, '. Drag to select.');
		if (!this.lanes.hidden)
			this.drawLanes();
		this.show(...this.steps());
	}

	/** @returns {[number, number]} */
	steps() {
		return selectedSteps() ?? [0, this.axis.steps];
	}

	/** @param {number} first @param {number} end */
	show(first, end) {
		const scale = 100 / this.axis.steps;

		set(this.track, { style: `--from:${first * scale}%;--to:${end * scale}%` });
		[first, end].forEach((step, i) => set(this.handles[i], {
			style: `left:${step * scale}%`, 'aria-valuenow': step,
			'aria-valuetext': offset(timeAt(step)),
		}));
	}

	/** @param {PointerEvent} event */
	stepUnder(event) {
		const { left, width } = this.track.getBoundingClientRect(), { steps } = this.axis;

		return Math.min(Math.max(Math.floor((event.clientX - left) / width * steps), 0), steps - 1);
	}

	/**
	 * @param {PointerEvent} event
	 * @returns {[number, number]}
	 */
	dragged(event) {
		const step = this.stepUnder(event), [first, end] = this.anchor ?? [step, step];

		return [Math.min(first, step), Math.max(end, step + 1)];
	}

	/** @param {PointerEvent} event */
	grab(event) {
		const steps = selectedSteps(), handle = this.handles.findIndex(node => node === event.target);
		let step = this.stepUnder(event);

		if (event.button)
			return;
		if (steps && handle >= 0)
			step = handle ? steps[0] : steps[1] - 1;
		this.anchor = [step, step + 1];
		this.track.setPointerCapture(event.pointerId);
		this.move(event);
	}

	/** @param {PointerEvent} event */
	move(event) {
		const [first, end] = this.dragged(event), box = this.lanes.getBoundingClientRect();
		const lane = Math.floor((event.clientY - box.top) / box.height * this.cpus.length);
		const inLane = !this.anchor && lane in this.cpus;
		const count = inLane ? this.grid()[lane * this.axis.steps + first] :
			sumOf(this.selected.subarray(first, end));
		const lost = new Set(this.losses.filter(({ step, cpu }) => step >= first && step < end &&
			(!inLane || cpu === this.cpus[lane])).map(loss => loss.what));

		if (this.anchor)
			this.show(first, end);
		fill(this.readout, inLane && `CPU ${this.cpus[lane] ?? '?'}, `,
			`${offset(timeAt(first))} to ${offset(timeAt(end))}: `, this.estimated && !inLane && '≈',
			counted(count, unit.slice(0, -1)), lost.size > 0 && `; loss: ${[...lost].join('; ')}`);
	}

	/** @param {PointerEvent} event */
	drop(event) {
		if (this.anchor)
			selectSteps(...this.dragged(event));
	}

	/** @param {KeyboardEvent} event @param {number} end 0 for the start, 1 for the end */
	press(event, end) {
		const all = this.axis.steps, steps = this.steps();
		const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10,
			PageUp: 10, Home: -all, End: all }[event.key];
		const [least, most] = end ? [steps[0] + 1, all] : [0, steps[1] - 1];

		if (!by || event.altKey || event.metaKey)
			return;
		event.preventDefault();
		steps[end] = Math.min(Math.max(steps[end] + by, least), most);
		selectSteps(...steps);
	}
}
