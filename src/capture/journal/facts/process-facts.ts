import type { Fate } from '../../../model/outcome/endings';
import type { Identity } from '../../../model/trace';
import type { BlockFile } from '../../../store/blocks';
import { FactType, type Hooking, Leaving, Unseen } from '../layout';
import { AgentFacts } from './agent-facts';
import { CodeFacts } from './code-facts';
import type { Fact } from './facts';
import { NameFacts } from './name-facts';
import { JournalNames } from './names';
import { StackFacts } from './stack-facts';

const REVISING = [FactType.Agent, FactType.CodeObject, FactType.CodeUnloaded, FactType.Kernel];

export interface LoadedLibrary {
  readonly name: string;
  readonly path: string;
  readonly hooking: Hooking;
  /** Whether the library may have been called before it was hooked. */
  readonly late: boolean;
}

/** All that a process's facts say. Stamps stay ticks until every anchor is read. */
export class ProcessFacts {
  readonly names: JournalNames;
  readonly stacks: StackFacts;
  readonly libraries: LoadedLibrary[] = [];
  readonly agents = new AgentFacts();
  readonly givenNames = new NameFacts();
  readonly code = new CodeFacts();
  readonly unseen = {
    [Unseen.Launch]: 0,
    [Unseen.Queue]: 0,
    [Unseen.Copy]: 0,
    [Unseen.ForeignHandler]: 0,
    [Unseen.CopyQueue]: 0,
    [Unseen.Stream]: 0,
    [Unseen.Cause]: 0,
  };
  /** How many functions each table has beyond those that we know, by the table's first operation. */
  readonly newerFunctions = new Map<number, number>();
  start?: Uint32Array;
  exit?: { readonly stamp: Uint32Array; readonly fate: Fate };
  /** Rises with each fact about the agents or the code. */
  revision = 0;
  private execs = 0;

  /** `identity` stands in until the process's own is read. */
  constructor(
    public identity: Identity,
    nameFile: BlockFile,
    findSymbols: () => void,
  ) {
    this.names = new JournalNames(nameFile);
    this.stacks = new StackFacts(nameFile, findSymbols);
  }

  /** A fact from a later release is passed over. Returns false for one that makes no sense. */
  add(type: FactType, fact: Fact, isPartial = false): boolean {
    if (REVISING.includes(type)) this.revision++;
    switch (type) {
      case FactType.Text:
        this.names.defineText(fact.number(0), fact.text(0) + (fact.number(1) > fact.textBytes(0) ? '…' : ''));
        break;
      case FactType.Process:
        this.start = fact.stamp(0);
        this.identity = identityIn(fact, this.identity.pid);
        break;
      case FactType.Library:
        // A flight recorder may repeat this fact.
        if (
          this.libraries.some(
            ({ name, path, hooking }) =>
              name === fact.text(0) && path === fact.text(1) && hooking === fact.number(0),
          )
        )
          break;
        this.libraries.push({
          name: fact.text(0),
          path: fact.text(1),
          hooking: fact.number(0),
          late: fact.number(1) > 0,
        });
        break;
      case FactType.Exit:
        this.addExit(fact);
        break;
      case FactType.UnseenWork:
        if (fact.number(0) in this.unseen) this.unseen[fact.number(0) as Unseen]++;
        break;
      case FactType.NewerFunctions:
        this.newerFunctions.set(fact.number(0), fact.number(1));
        break;
      case FactType.Topology:
        this.agents.addFile(fact);
        break;
      case FactType.RuntimeStart:
        this.agents.addRuntimeStart(fact);
        break;
      case FactType.Agent:
        this.agents.addAgent(fact);
        this.givenNames.addAgent(fact);
        break;
      case FactType.Name:
        this.givenNames.addName(fact);
        break;
      case FactType.CodeObject:
        return this.code.addObject(fact, isPartial);
      case FactType.CodeUnloaded:
        this.code.addUnload(fact);
        break;
      case FactType.Kernel:
        return this.code.addKernel(fact, isPartial);
      case FactType.HostFunction:
        this.code.addHostFunction(fact);
        break;
      case FactType.Binary:
        this.stacks.addBinary(fact);
        break;
      case FactType.PythonLine:
        this.stacks.addPythonLine(fact);
        break;
      case FactType.Stack:
        return this.stacks.addStack(fact);
      case FactType.StackNote:
        this.stacks.addNote(fact);
        break;
    }
    return true;
  }

  /** Execs are counted, as they can fail and another thread's ring can be read first. An exit is final. */
  private addExit(fact: Fact): void {
    if (this.exit?.fate.how === 'exited') return;
    const stamp = fact.stamp(0);
    const leaving = fact.number(2);
    if (leaving === Leaving.Exit) {
      this.exit = { stamp, fate: { how: 'exited', status: fact.number(1) } };
      return;
    }
    this.execs += leaving === Leaving.Exec ? 1 : -1;
    this.exit = this.execs > 0 ? { stamp, fate: { how: 'exec' } } : undefined;
  }
}

function identityIn(fact: Fact, pid: number): Identity {
  const variables = fact.list(3).map((entry) => entry.split(/=(.*)/s, 2));
  return {
    hostname: fact.text(0),
    pid,
    parentPid: fact.number(1),
    groupId: fact.number(2),
    sessionId: fact.number(3),
    siblings: fact.number(4),
    cwd: fact.text(1),
    command: fact.list(2),
    environment: Object.fromEntries(variables.map(([name, value = '']) => [name, value])),
  };
}
