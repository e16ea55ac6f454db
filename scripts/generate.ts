// Run by the build: writes the tracer's operation ids, wrappers and callback layouts into the folder it is given.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { argumentLayout } from '../src/model/arguments';
import { type ApiFunction, catalog } from '../src/model/catalog/catalog';
import {
  CALLBACK_RELEASES,
  type CallbackFunction,
  callbackFunctions,
} from '../src/model/catalog/hip-callback';
import { meaningOf, NO_MEANING } from '../src/model/catalog/hip-roles';
import { stackServes } from '../src/model/catalog/stack-takers';
import type { Parameter, ValueType } from '../src/model/operation';

/** The types of native/tracer/api/values.h. The fewer there are, the more wrappers share their code. */
function valueType({ kind, bytes }: ValueType): string {
  if (kind === 'void') return 'Nothing';
  if (kind === 'text') return 'Text';
  if (kind === 'float') return bytes === 4 ? 'float' : 'double';
  if (kind === 'struct' && bytes !== 8) return `Struct<${bytes}>`;
  return `uint${bytes * 8}_t`;
}

function parameterType({ type, output }: Parameter): string {
  return output ? `Output<${output.bytes}>` : valueType(type);
}

function slot({ name, returns, parameters, since, generated }: ApiFunction): string {
  const signature = `${valueType(returns)}(${parameters.map(parameterType).join(', ')})`;
  const wrapper = generated
    ? `wrapper_for<op::${name}, ${signature}, ${stackServes(name) !== undefined}>`
    : 'nullptr';
  return `    {"${name}", ${wrapper}, ${!/^\d/.test(since)}},`;
}

function meaningEntry(member: ApiFunction): string {
  const { role, streamParameter, perThread, streamOffset = 0 } = meaningOf(member) ?? NO_MEANING;
  return `    {hip::Role::k${role}, ${streamParameter}, ${perThread}, ${streamOffset}},`;
}

const functions = catalog();
const tables = [...new Set(functions.filter(({ generated }) => generated).map(({ table }) => table))];

const header = `#pragma once
#include "tracer/api/table.h"
#include "tracer/hip/role.h"
namespace rocprof_ts {
constexpr Operation kOperationCount = ${functions.length};
namespace op {
${functions.map(({ name }, id) => `constexpr Operation ${name} = ${id};`).join('\n')}
}
inline constexpr hip::Meaning kMeanings[] = {
${functions.map(meaningEntry).join('\n')}
};
namespace api {
${tables.map((table) => `extern Api ${table};`).join('\n')}
}
}
`;

function tableDefinition(table: string): string {
  const members = functions.filter((member) => member.table === table);
  return `static const Slot ${table}_slots[] = {
${members.map(slot).join('\n')}
};
Api ${table}{op::${members[0].name}, ${table}_slots, ${members.length}, {}};`;
}

const wrappers = `#include "tracer/api/wrapper.h"
namespace rocprof_ts::api {
static_assert(kOperationCount < kMaxOperations && kOperationCount < kEndsWithStack);
${tables.map(tableDefinition).join('\n')}
}
`;

/** The types of native/tracer/hip/callback_layout.h. */
function fieldKind({ type, output }: Parameter): string {
  if (output) return 'kOutput';
  return type.kind === 'text' ? 'kText' : 'kValue';
}

function callbackEntry({ name, function: member, offsets }: CallbackFunction): string {
  const layouts = CALLBACK_RELEASES.map((release) => {
    const fields = offsets[release]?.map((offset, index) => {
      const parameter = member.parameters[index];
      return `{${offset}, ${parameter.type.bytes}, Field::${fieldKind(parameter)}}`;
    });
    return `{${fields?.length ?? 0}, {${fields?.join(', ') ?? ''}}}`;
  });
  return `    {"${name}", op::${member.name}, {${layouts.join(', ')}}},`;
}

const callbacks = `#pragma once
#include "generated/operations.h"
#include "tracer/hip/callback_layout.h"
namespace rocprof_ts::hip {
constexpr CallbackFunction kCallbackFunctions[] = {
${callbackFunctions().map(callbackEntry).join('\n')}
};
}
`;

/** A bit for each word of a call's arguments that holds a text id. */
function textWords(member: ApiFunction): bigint {
  return argumentLayout(member)
    .offsets.filter((_, index) => member.parameters[index].type.kind === 'text')
    .reduce((words, offset) => words | (1n << BigInt(offset / 8 + 1)), 0n);
}

const textUses = `#pragma once
#include "protocol/records.h"
#include "protocol/shared_memory.h"
namespace rocprof_ts {
constexpr Operation kStartStopRange = ${functions.findIndex(({ name }) => name === 'roctxProcessRangeA')};
inline constexpr uint64_t kTextWords[kMaxOperations] = {${functions.map(textWords).join(', ')}};
}
`;

/** Leaves an unchanged file alone, so that the build does not compile it again. */
function update(name: string, code: string): void {
  const path = join(process.argv[2], name);
  const content = `// Generated from schemas/api.\n${code}`;
  if (!existsSync(path) || readFileSync(path, 'utf8') !== content) writeFileSync(path, content);
}

mkdirSync(process.argv[2], { recursive: true });
update('operations.h', header);
update('wrappers.cpp', wrappers);
update('hip_callbacks.h', callbacks);
update('text_uses.h', textUses);
