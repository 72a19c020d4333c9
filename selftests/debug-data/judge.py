# SPDX-License-Identifier: GPL-2.0
"""Runs inside GDB, on a program that sampler.c was linked into, and judges its access types.

Nothing here comes from pmukit but the answers. objdump's text gives each sample's data address, the
program's log gives the object that was there, and GDB gives the layout of its type.
"""

import bisect
import collections
import functools
import os
import re
import subprocess

import gdb

PROGRAM = gdb.current_progspace().filename
AGGREGATES = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
OPERAND = re.compile(r"\[(sp|x\d+)(?:, #(-?\w+)|, ([wx]\d+)(?:, (\w+)(?: #(\d))?)?)?\]")


def run(*command, text=None):
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def read_accesses():
    lines = run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", PROGRAM)
    found = re.findall(r"^ +(\w+):\t((?:ld|st)\w*\t.*)$", lines, re.MULTILINE)
    return {int(address, 16): text for address, text in found if OPERAND.search(text)}


def data_address(text, words):
    base, offset, index, extend, shift = OPERAND.search(text).groups()
    address = words[31 if base == "sp" else int(base[1:])] + int(offset or "0", 0)
    if index:
        value = words[int(index[1:])]
        if index[0] == "w":
            value = (value & 0xFFFFFFFF) - (value << 1 & 1 << 32 if extend == "sxtw" else 0)
        address += value << int(shift or 0)
    return address % 2**64


def plain(kind):
    return kind.strip_typedefs().unqualified()


@functools.cache
def lookup(name):
    stars = len(name) - len(name.rstrip("*"))
    try:
        kind = gdb.lookup_type(name.rstrip("* "))
    except gdb.error:
        kind = gdb.parse_and_eval(f"({name.rstrip('* ')} *)0").type.target()
    for _ in range(stars):
        kind = kind.pointer()
    return plain(kind)


def parts(kind, offset):
    """Every object within one of that type that has the offset, and the offset in it."""
    kind = plain(kind)
    yield kind, offset
    if kind.code == gdb.TYPE_CODE_ARRAY:
        yield from parts(kind.target(), offset % kind.target().sizeof)
    elif kind.code in AGGREGATES:
        for field in kind.fields():
            if 0 <= offset - field.bitpos // 8 < field.type.sizeof:
                yield from parts(field.type, offset - field.bitpos // 8)


def has_member(kind, offset, path):
    """Whether the member that the path names, or one of its alternatives, has the offset."""
    kind = plain(kind)
    if not path:
        return True
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return has_member(kind.target(), offset % kind.target().sizeof, path)
    return kind.code in AGGREGATES and any(
        0 <= offset - field.bitpos // 8 < field.type.sizeof
        and has_member(field.type, offset - field.bitpos // 8, path[bool(field.name):])
        for field in kind.fields()
        if not field.name or field.name in path[0].split("|")
    )


def is_viewed_as(kind, answer):
    """The same type, or a union that has it: C lets a program see an object as either."""
    if answer.code == kind.code == gdb.TYPE_CODE_PTR:
        return True
    if answer.code not in AGGREGATES:
        groups = {gdb.TYPE_CODE_CHAR: gdb.TYPE_CODE_INT, gdb.TYPE_CODE_ENUM: gdb.TYPE_CODE_INT}
        same = groups.get(kind.code, kind.code) == groups.get(answer.code, answer.code)
        return same and kind.sizeof == answer.sizeof
    if kind.code == answer.code and (kind.tag, kind.keys()) == (answer.tag, answer.keys()):
        return True
    return answer.code == gdb.TYPE_CODE_UNION and any(
        plain(field.type).code in AGGREGATES and is_viewed_as(kind, plain(field.type))
        for field in answer.fields()
    )


def is_right(truth, offset, name, member):
    path = member.replace("[]", "").split(".") if member else []
    if "{...}" in name:
        return any(has_member(kind, at, path) for kind, at in parts(truth, offset))
    answer = lookup(name)
    return any(
        is_viewed_as(kind, answer) and has_member(answer, at, path)
        for kind, at in parts(truth, offset)
    )


def is_common_start(truth, offset, name, member):
    """Programs cast between structs that start alike. The member is then the same in both."""
    path, answer = member.split("."), lookup(name)
    return any(
        at < answer.sizeof and has_member(kind, at, path) and has_member(answer, at, path)
        for kind, at in parts(truth, offset)
    )


class Objects:
    """The program's live objects, by address."""

    def __init__(self):
        self.starts, self.known = [], {}

    def set(self, start, size, kind):
        low = bisect.bisect_left(self.starts, start)
        self.starts[low:bisect.bisect_left(self.starts, start + max(size, 1))] = (
            [start] if kind and size else []
        )
        self.known[start] = size, kind

    def find(self, address):
        at = bisect.bisect_right(self.starts, address) - 1
        size, kind = self.known[self.starts[at]] if at >= 0 else (0, None)
        if address - self.starts[at] >= size:
            return None, 0
        return kind, (address - self.starts[at]) % kind.sizeof


def add_globals(objects, bias):
    for start, size, name in re.findall(r"(\w+) (\w+) [bBdDrR] (\w+)\n", run("nm", "-S", PROGRAM)):
        for symbol in (gdb.lookup_global_symbol(name), *gdb.lookup_static_symbols(name)):
            if symbol and symbol.type.sizeof == int(size, 16):
                objects.set(int(start, 16) + bias, int(size, 16), symbol.type)


def read_samples():
    """Each sample's registers, with the objects that lived then and the program's load address."""
    with open(PROGRAM + ".log", "rb") as log:
        words = memoryview(log.read()).cast("Q")
    bias = words[0] - int(gdb.parse_and_eval("(long)&note_object"))
    objects, types, at = Objects(), {0: None}, 1
    add_globals(objects, bias)
    while at < len(words):
        start, size, name = words[at:at + 3]
        if not start:
            yield words[at + 1:at + 34], objects, bias
            at += 34
            continue
        if name not in types:
            types[name] = lookup(gdb.parse_and_eval(f"(char *){name - bias}").string())
        objects.set(start, size, types[name])
        at += 3


def main():
    accesses = read_accesses()
    listed = run("describe-code", "access", PROGRAM, text="".join(f"{a:x}\n" for a in accesses))
    answers = {int(a, 16): rest for a, *rest in (row.split("\t") for row in listed.splitlines())}
    counts, misses = collections.Counter(), collections.Counter()
    for words, objects, bias in read_samples():
        pc = words[32] - bias
        if pc not in accesses or not gdb.find_pc_line(pc).symtab or "[sp" in accesses[pc]:
            continue
        name, member = answers[pc]
        address = data_address(accesses[pc], words)
        if name == "[stack]" and 0 <= address - words[31] < 1 << 20:
            continue
        counts["sampled"] += 1
        if name in ("unknown", "[stack]"):
            misses[f"{name} {pc:x} {accesses[pc]}"] += 1
            continue
        counts["named"] += 1
        counts["member"] += bool(member)
        truth, offset = objects.find(address)
        counts["checked"] += bool(truth)
        if not truth or is_right(truth, offset, name, member):
            continue
        verdict = "cast" if is_common_start(truth, offset, name, member) else "wrong"
        counts[verdict] += 1
        misses[f"{verdict} {pc:x}: {name} {member}, but is {truth} +{offset}"] += 1
    with open(PROGRAM + ".misses", "w") as out:
        out.writelines(f"{count} {text}\n" for text, count in misses.most_common())
    named, wrong = counts["named"] / counts["sampled"], counts["wrong"] / counts["checked"]
    print(
        f"{os.path.basename(PROGRAM)}: of {counts['sampled']} accesses, {named:.1%} named",
        f"({counts['member'] / counts['sampled']:.1%} with a member);",
        f"of {counts['checked']} checked, {wrong:.2%} wrong",
        f"and {counts['cast'] / counts['checked']:.2%} through a cast",
    )
    gdb.execute(f"quit {int(named < 0.7 or wrong >= 0.01)}")


main()
