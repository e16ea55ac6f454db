// The flags that choose when a run traces, and which calls.
import type { Command } from 'commander';
import type { Choices } from '../capture/choices';
import { parseRegex } from './flags';

export function addSelectionFlags(command: Command): Command {
  return command
    .optionsGroup('Which calls:')
    .option('--api-include-regex <regex>', 'trace only the functions whose names match', parseRegex)
    .option('--api-exclude-regex <regex>', 'do not trace the functions whose names match', parseRegex);
}

export function selectionOf(command: Command): Choices {
  const { apiIncludeRegex, apiExcludeRegex } = command.opts();
  return { apiInclude: apiIncludeRegex || undefined, apiExclude: apiExcludeRegex || undefined };
}
