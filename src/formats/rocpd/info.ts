// The rows that describe the machine, the process and its code.

import { rankOf } from '../../model/job/rank';
import type { WriteContext } from '../output-options';
import {
  agentObject,
  codeObjectObject,
  configObject,
  jsonText,
  kernelSymbolObject,
  nodeFields,
} from '../rocprofv3/objects';
import type { ProcessTables } from './events';
import { nodeOf } from './identity';

export function writeInfo(tables: ProcessTables, context: WriteContext): void {
  writeProcess(tables, context);
  writeAgents(tables);
  writeCode(tables);
}

function writeProcess({ database, process, owner, references }: ProcessTables, context: WriteContext): void {
  const { system } = context.trace;
  database.add('info_node', { ...nodeOf(system, process), ...nodeFields(system, process.hostname) });
  const [start, end] = [process.startNs, process.endNs].map((ns) => process.originNs + BigInt(ns));
  const place = rankOf(process.environment);
  database.add('info_process', {
    ...{ id: process.pid, ...owner, ppid: process.parentPid },
    ...{ init: start, fini: end, start, end },
    command: process.command.join(' '),
    environment: jsonText(process.environment),
    extdata: jsonText({ ...(place && { rank: place.rank }), ...configObject(context) }),
  });
  for (const thread of process.threads) references.thread(thread);
}

function writeAgents({ database, process, owner }: ProcessTables): void {
  for (const agent of process.agents) {
    database.add('info_agent', {
      ...{ id: agent.nodeId, ...owner, type: agent.type },
      absolute_index: agent.nodeId,
      logical_index: agent.logicalId,
      type_index: agent.typeIndex,
      uuid: BigInt.asIntN(64, agent.properties.device_id),
      name: agent.name,
      model_name: agent.modelName,
      vendor_name: agent.vendorName,
      product_name: agent.productName,
      user_name: process.givenNames?.agents.get(agent.logicalId) || agent.productName,
      extdata: jsonText(agentObject(agent)),
    });
  }
}

function writeCode({ database, process, owner, references }: ProcessTables): void {
  for (const [id, code] of process.codeObjects) {
    database.add('info_code_object', {
      ...{ id, ...owner },
      agent_id: references.agent(code.agent),
      uri: code.uri,
      load_base: code.loadBase,
      load_size: code.loadBytes,
      load_delta: code.loadDelta,
      extdata: jsonText(codeObjectObject(process, id)),
    });
  }
  for (const [id, kernel] of process.kernels) {
    database.add('info_kernel_symbol', {
      ...{ id, ...owner },
      code_object_id: references.codeObject(kernel.codeObject),
      kernel_name: kernel.symbol,
      display_name: process.namesOf(kernel.symbol).formatted,
      kernel_object: kernel.kernelObject,
      kernarg_segment_size: kernel.kernargBytes,
      kernarg_segment_alignment: kernel.kernargAlignment,
      group_segment_size: kernel.groupBytes,
      private_segment_size: kernel.privateBytes,
      sgpr_count: kernel.sgprs,
      arch_vgpr_count: kernel.vgprs,
      accum_vgpr_count: kernel.accumVgprs,
      extdata: jsonText(kernelSymbolObject(process, id)),
    });
  }
}
