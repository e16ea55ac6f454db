// A tiny model of the llama architecture, as a GGUF file of version 3. Kernels do not execute on the virtual
// GPU, so its weights are zeros, and it has no tokenizer.
const [WIDTH, FEED_FORWARD, VOCABULARY, HEADS] = [256, 512, 512, 4];
const ALIGNMENT = 32;

const ValueType = { U32: 4, F32: 6, Text: 8 };
/** Q4_0 keeps 32 weights in 18 bytes. */
const TensorType = { F32: { code: 0, bytesEach: 4 }, Q4_0: { code: 2, bytesEach: 18 / 32 } };

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value: string) => Buffer.concat([u64(value.length), Buffer.from(value)]);
const aligned = (bytes: number) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

function typed(value: string | number): Buffer[] {
  if (typeof value === 'string') return [u32(ValueType.Text), text(value)];
  if (Number.isInteger(value)) return [u32(ValueType.U32), u32(value)];
  return [u32(ValueType.F32), Buffer.from(Float32Array.of(value).buffer)];
}

function shapesOf(layers: number): [string, number[]][] {
  const layer = Object.entries({
    attn_norm: [WIDTH],
    attn_q: [WIDTH, WIDTH],
    attn_k: [WIDTH, WIDTH],
    attn_v: [WIDTH, WIDTH],
    attn_output: [WIDTH, WIDTH],
    ffn_norm: [WIDTH],
    ffn_gate: [WIDTH, FEED_FORWARD],
    ffn_up: [WIDTH, FEED_FORWARD],
    ffn_down: [FEED_FORWARD, WIDTH],
  });
  const shapes = Object.entries({
    token_embd: [WIDTH, VOCABULARY],
    output_norm: [WIDTH],
    output: [WIDTH, VOCABULARY],
  });
  for (let block = 0; block < layers; block++)
    for (const [name, shape] of layer) shapes.push([`blk.${block}.${name}`, shape]);
  return shapes;
}

export function tinyLlama(layers: number): Buffer {
  const settings = Object.entries({
    'general.architecture': 'llama',
    'tokenizer.ggml.model': 'none',
    'llama.vocab_size': VOCABULARY,
    'llama.context_length': 2048,
    'llama.embedding_length': WIDTH,
    'llama.block_count': layers,
    'llama.feed_forward_length': FEED_FORWARD,
    'llama.attention.head_count': HEADS,
    'llama.attention.head_count_kv': HEADS,
    'llama.attention.layer_norm_rms_epsilon': 1e-5,
  });
  const shapes = shapesOf(layers);
  const parts: Buffer[] = [Buffer.from('GGUF'), u32(3), u64(shapes.length), u64(settings.length)];
  for (const [key, value] of settings) parts.push(text(key), ...typed(value));
  let dataBytes = 0;
  for (const [name, shape] of shapes) {
    const { code, bytesEach } = shape.length === 1 ? TensorType.F32 : TensorType.Q4_0;
    parts.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(code), u64(dataBytes));
    dataBytes += aligned(shape.reduce((product, extent) => product * extent, bytesEach));
  }
  const head = Buffer.concat(parts);
  return Buffer.concat([head], aligned(head.length) + dataBytes);
}
