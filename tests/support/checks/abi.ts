// Has a compiler check the tables under schemas/api against AMD's real headers.
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import type { Operation, Parameter, ValueType } from '../../../src/model/operation.js';
import { projectRoot } from '../../setup/cache.mjs';
import { includeFolder } from './headers.js';

/** The conditions that the compiler finds false, and any other error. */
export async function falseAmong(
  conditions: string[],
  headers = ['hip-7'],
  include = 'abi.h',
): Promise<string[]> {
  expect(conditions.length).toBeGreaterThan(0);
  const source = [`#include <${include}>`, ...conditions.map((it) => `static_assert(${it}, "${it}");`)];
  const folders = [
    ...headers.map(includeFolder),
    join(projectRoot, 'tests/apps'),
    join(projectRoot, 'native'),
  ];
  const { stderr } = await execa({ input: source.join('\n'), reject: false, env: { LC_ALL: 'C' } })`
    g++ -std=c++17 -fsyntax-only -w -D__HIP_PLATFORM_AMD__ ${folders.map((it) => `-I${it}`)} -xc++ -`;
  return stderr.split('\n').filter((line) => line.includes('error'));
}

/** As tests/apps/abi.h spells them. */
function classOf({ kind, bytes }: ValueType): string {
  return `Is<${kind[0].toUpperCase()}${kind.slice(1)}, ${bytes}>`;
}

function parameterClass({ type, output }: Parameter): string {
  return output ? `Output<${classOf(output)}>` : classOf(type);
}

/** A function's position, parameters and result in a table's struct, whose first slot is at `first`. */
export function slotConditions(
  { name, index, returns, parameters }: Operation,
  struct: string,
  first: number,
): string[] {
  const classes = [classOf(returns), ...parameters.map(parameterClass)].join(', ');
  return [
    `offsetof(${struct}, ${name}_fn) == ${first + 8 * index}`,
    `has_signature<${classes}>(decltype(${struct}::${name}_fn){})`,
  ];
}
