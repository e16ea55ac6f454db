import type { Kernel } from '../../../model/code';

/** The words of a kernel descriptor that say how many registers it needs. LLVM's AMDGPU guide has them. */
export interface RegisterWords {
  readonly rsrc1: number;
  readonly rsrc3: number;
  readonly properties: number;
}

const WAVE32 = 1 << 10;

/** What a wave is allocated on `target`, such as `gfx90a`. */
export function registersOf(
  target: string,
  { rsrc1, rsrc3, properties }: RegisterWords,
): Pick<Kernel, 'sgprs' | 'vgprs' | 'accumVgprs'> {
  const vectorBlocks = (rsrc1 & 63) + 1;
  const sgprs = /^gfx\w{4}/.test(target) ? 128 : (((rsrc1 >> 7) & 7) + 1) * 16;
  // These targets divide one register file between both sorts of vector register.
  if (/^gfx9(0a|[45])/.test(target)) {
    const vgprs = ((rsrc3 & 63) + 1) * 4;
    return { sgprs, vgprs, accumVgprs: Math.max(0, vectorBlocks * 8 - vgprs) };
  }
  // gfx125x has 1,024 registers to count in the same six bits, and only waves of 32.
  const vgprs = vectorBlocks * (/^gfx125\w/.test(target) ? 16 : properties & WAVE32 ? 8 : 4);
  return { sgprs, vgprs, accumVgprs: target === 'gfx908' ? vgprs : 0 };
}
