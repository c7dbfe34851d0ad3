// Sorts the bytes of a WebAssembly module into strands of like bytes, and weaves them back.
//
// Opcodes, locals, offsets and constants each compress far better among their own kind. A small
// automaton, which knows the commonest instructions, says which strand the next byte belongs to. It
// depends only on the bytes before, so a wrong guess costs only compression.

/** The automaton's states, each of which has a strand. */
const [OPCODE, LOCAL, LABEL, OFFSET, CONSTANT, LONG, ALIGNMENT, OTHER] = [0, 1, 2, 3, 4, 5, 6, 7];
/** Some operands are best predicted by the opcodes around them. */
const STRAND = Uint8Array.of(OPCODE, LOCAL, LABEL, OFFSET, CONSTANT, LONG, OPCODE, OPCODE);
const STRANDS = 6;
/** Holds where the code starts and ends, and then where each strand starts. */
const HEADER = 4 * (2 + STRANDS);
const CODE_SECTION = 10;

/** The state after each byte, at `256 * state + byte`. An operand is a LEB128 number. */
const NEXT = new Uint8Array(256 * STRAND.length).fill(OPCODE);
for (const state of [LOCAL, LABEL, OFFSET, CONSTANT, LONG, OTHER]) {
  NEXT.fill(state, 256 * state + 128, 256 * state + 256);
}
NEXT.fill(OFFSET, 256 * ALIGNMENT, 256 * ALIGNMENT + 4);
NEXT.fill(OTHER, 0x02, 0x05).fill(LABEL, 0x0c, 0x0e).fill(OTHER, 0x10, 0x12);
NEXT.fill(LOCAL, 0x20, 0x23).fill(OTHER, 0x23, 0x25).fill(ALIGNMENT, 0x28, 0x3f);
NEXT.set([CONSTANT, LONG], 0x41);

/** Where the code section starts and ends. @param {Uint8Array} module */
function findCode(module) {
  for (let at = 8; at < module.length;) {
    const section = module[at++];
    let size = 0;
    for (let shift = 0, byte = 128; byte >= 128; shift += 7) {
      byte = module[at++] ?? 0;
      size |= (byte & 127) << shift;
    }
    if (section === CODE_SECTION) return { start: at, end: at + size };
    at += size;
  }
  throw new Error("the module has no code");
}

/** The module after a header, with its code replaced by the strands. @param {Uint8Array} module */
export function unravel(module) {
  const { start, end } = findCode(module);
  /** @type {number[][]} */
  const strands = Array.from({ length: STRANDS }, () => []);
  let state = OPCODE;
  for (const byte of module.subarray(start, end)) {
    strands[STRAND[state] ?? 0]?.push(byte);
    state = NEXT[256 * state + byte] ?? 0;
  }
  const unravelled = new Uint8Array(HEADER + module.length);
  unravelled.set(module, HEADER);
  const header = new Uint32Array(unravelled.buffer, 0, HEADER / 4);
  header.set([start, end]);
  let at = HEADER + start;
  strands.forEach((strand, index) => {
    header[2 + index] = at;
    unravelled.set(strand, at);
    at += strand.length;
  });
  return unravelled;
}

/**
 * Undoes `unravel`. The first verdict waits for this, so it runs the automaton an instruction at a
 * time. It never runs past the code, whose last byte is an `end`.
 *
 * @param {ArrayBuffer} unravelled
 */
export function weave(unravelled) {
  const source = new Uint8Array(unravelled);
  const [start = 0, end = 0, ...starts] = new Uint32Array(unravelled, 0, HEADER / 4);
  const module = source.slice(HEADER);
  weaveCode(source, Int32Array.from(starts), module.subarray(start, end));
  return module;
}

/** @param {Uint8Array} source @param {Int32Array} cursors @param {Uint8Array} code */
function weaveCode(source, cursors, code) {
  const next = NEXT;
  for (let at = 0, opcodes = cursors[OPCODE] ?? 0; at < code.length;) {
    let state = next[(code[at++] = source[opcodes++] ?? 0)] ?? 0;
    if (state === ALIGNMENT) state = next[256 * state + (code[at++] = source[opcodes++] ?? 0)] ?? 0;
    if (state === OTHER) {
      while ((code[at++] = source[opcodes++] ?? 0) >= 128);
    } else if (state !== OPCODE) {
      let from = cursors[state] ?? 0;
      while ((code[at++] = source[from++] ?? 0) >= 128);
      cursors[state] = from;
    }
  }
}
