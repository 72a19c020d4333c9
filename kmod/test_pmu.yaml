# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
---
name: test_pmu
protocol: genetlink-legacy
version: 1
uapi-header: linux/test_pmu.h

doc: |
  Controls simulated PMUs. A request takes effect wholly or not at all. A
  refusal is preceded by a reply whose only attribute is the reason, of which
  the extended ACK has the start. Requests that change anything need
  CAP_SYS_ADMIN; without it, seen and watch report only the user's own events.

definitions:
  -
    name: max-name
    type: const
    value: 63
  -
    name: max-text
    type: const
    value: 1023
  -
    name: trace
    type: enum
    entries: [none, spe, etm-frames, etm-raw]
  -
    name: fault
    type: enum
    entries:
      - none
      - truncate
      - collision
      - partial
      - damage
      - refuse-open
      - refuse-buffer
      - never-schedule
      - unplug

attribute-sets:
  -
    name: test-pmu
    name-prefix: test-pmu-a-
    enum-name: test-pmu-attribute
    attributes:
      -
        name: pad
        type: pad
      -
        name: name
        type: string
        checks:
          max-len: max-name
        doc: The PMU's name; in a value, that of a field or register.
      -
        name: model
        type: string
        checks:
          max-len: max-name
        doc: generic, core, uncore, spe or etm.
      -
        name: format
        type: string
        multi-attr: true
        checks:
          max-len: max-text
        doc: FIELD=SPEC, a file in format/.
      -
        name: alias
        type: string
        multi-attr: true
        checks:
          max-len: max-text
        doc: NAME=TERMS, a file in events/.
      -
        name: cap
        type: string
        multi-attr: true
        checks:
          max-len: max-text
        doc: NAME=TEXT, a file in caps/.
      -
        name: option
        type: string
        multi-attr: true
        checks:
          max-len: max-text
        doc: KEY=VALUE, an option of the model.
      -
        name: cpus
        type: string
        checks:
          max-len: max-text
        doc: A CPU list.
      -
        name: seed
        type: u64
        doc: Chooses a scrambled layout, or when a fault fires.
      -
        name: strict
        type: flag
        doc: Refuse events that set bits outside every field.
      -
        name: type
        type: u32
        doc: The PMU's type, for perf_event_attr.
      -
        name: events
        type: u32
        doc: Events that are open, or that an addition reached.
      -
        name: loaded
        type: u64
        doc: Bytes held for replay.
      -
        name: produced
        type: u64
        doc: Bytes of trace.
      -
        name: delivered
        type: u64
        doc: Bytes that reached AUX buffers.
      -
        name: dropped
        type: u64
        doc: Bytes that did not.
      -
        name: chunks
        type: u64
        doc: AUX records.
      -
        name: faults
        type: u64
        doc: Faults that fired.
      -
        name: oversized
        type: u64
        doc: Replayed chunks that were larger than their buffer.
      -
        name: sequence
        type: u64
        doc: Counts a PMU's opens from 1.
      -
        name: pid
        type: u32
        doc: The process that opened the event.
      -
        name: uid
        type: u32
        doc: Its effective user.
      -
        name: cpu
        type: u32
      -
        name: error
        type: u32
        doc: A positive errno value, or 0.
      -
        name: period
        type: u64
        doc: The event's period or frequency.
      -
        name: config
        type: binary
        sub-type: u64
        doc: The five config words.
      -
        name: stray
        type: binary
        sub-type: u64
        doc: For each word, the bits that are set outside every field.
      -
        name: value
        type: nest
        nested-attributes: value
        multi-attr: true
        doc: A field or a register.
      -
        name: number
        type: u64
        doc: A value, or the amount to add.
      -
        name: trace
        type: u32
        enum: trace
      -
        name: rate
        type: u64
        doc: Bytes a second.
      -
        name: chunk
        type: u32
        doc: The most bytes in one AUX record.
      -
        name: loop
        type: flag
        doc: Start again at the end.
      -
        name: tracer
        type: nest
        nested-attributes: tracer
        multi-attr: true
        doc: The registers of one ETM tracer.
      -
        name: data
        type: binary
        multi-attr: true
        doc: Trace; the pieces are joined in order.
      -
        name: break
        type: flag
        multi-attr: true
        doc: The next data starts a new AUX record.
      -
        name: fault
        type: u32
        enum: fault
      -
        name: at
        type: u64
        doc: Fire only at this chance, counting from 1.
      -
        name: one-in
        type: u32
        doc: Fire at one chance in this many.
      -
        name: event-rate
        type: string
        multi-attr: true
        checks:
          max-len: max-text
        doc: TERMS:N; events that match count N in each microsecond.
      -
        name: file
        type: string
        multi-attr: true
        checks:
          max-len: max-text
        doc: PATH=TEXT, any other sysfs file.
      -
        name: counters
        type: u32
        doc: How many events may run at once on a CPU.
      -
        name: terms
        type: string
        checks:
          max-len: max-text
        doc: Field values or an alias, such as event=3,umask=1.
      -
        name: attr
        type: binary
        doc: The event's struct perf_event_attr.
      -
        name: reason
        type: string
        doc: Why an open or a request was refused.
  -
    name: value
    subset-of: test-pmu
    attributes:
      -
        name: pad
      -
        name: name
      -
        name: number
  -
    name: tracer
    subset-of: test-pmu
    attributes:
      -
        name: cpu
      -
        name: value

operations:
  enum-name: test-pmu-command
  list:
    -
      name: create
      doc: Make a PMU.
      attribute-set: test-pmu
      do:
        request:
          attributes:
            - name
            - model
            - format
            - alias
            - cap
            - option
            - event-rate
            - file
            - counters
            - cpus
            - seed
            - strict
    -
      name: destroy
      doc: Remove a PMU that has no open events.
      attribute-set: test-pmu
      do:
        request:
          attributes:
            - name
    -
      name: list
      doc: Describe each PMU, oldest first.
      attribute-set: test-pmu
      dump:
        reply:
          attributes:
            - name
            - model
            - type
            - events
            - seed
            - strict
            - counters
            - loaded
            - produced
            - delivered
            - dropped
            - chunks
            - faults
            - oversized
    -
      name: seen
      doc: Describe the last open, or the last before a sequence number.
      attribute-set: test-pmu
      do:
        request:
          attributes:
            - name
            - sequence
        reply:
          attributes:
            - name
            - sequence
            - pid
            - uid
            - cpu
            - error
            - reason
            - period
            - config
            - stray
            - attr
            - value
    -
      name: watch
      doc: |
        Until it closes, send the socket a seen message for each open on one
        PMU or on any, and a destroy message when that PMU or the driver goes.
      attribute-set: test-pmu
      do:
        request:
          attributes:
            - name
    -
      name: load
      doc: Give trace to buffers that are mapped later; a name alone unloads.
      attribute-set: test-pmu
      do:
        request:
          attributes:
            - name
            - trace
            - cpu
            - rate
            - chunk
            - loop
            - tracer
            - data
            - break
    -
      name: fault
      doc: Arm a fault; a name alone clears them all.
      attribute-set: test-pmu
      do:
        request:
          attributes:
            - name
            - fault
            - at
            - one-in
            - seed
            - error
    -
      name: add
      doc: Add an amount to each running event that matches.
      attribute-set: test-pmu
      do:
        request:
          attributes:
            - name
            - terms
            - number
            - cpu
        reply:
          attributes:
            - events
