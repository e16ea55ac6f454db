// Completion scripts. One function, which both shells can run, decides what to offer.
import { Argument, type Command, InvalidArgumentError, type Option } from 'commander';
import { FORMATS } from '../../formats/registry';
import { listKinds } from '../../library/kinds';
import { print } from '../console';
import { ExitStatus } from '../exit-status';
import { isSwitch } from '../flags/flags';
import { CATEGORIES } from '../flags/ompt-flags';
import { defineCommand } from '../flags/options';
import { shellCommand } from '../flags/output-flags';
import { definitionOf, SUBCOMMANDS } from '../subcommands';

function addName(name: string, earlier: string[] = []): string[] {
  if (/^\w[\w.+-]*$/.test(name)) return [...earlier, name];
  throw new InvalidArgumentError('It takes the name of a command.');
}

export function define(command: Command): Command {
  return command
    .description("Prints a script that completes rocprof-ts's subcommands, flags and their values.")
    .addArgument(new Argument('<SHELL>', 'the shell').choices(['bash', 'zsh']))
    .argument('[NAME...]', 'other names of the command; aliases that are already defined need none', addName)
    .addHelpText('after', '\nIn ~/.bashrc, after your aliases:\n  eval "$(rocprof-ts completion bash)"');
}

export async function act({ args: [shell, ...names] }: Command): Promise<ExitStatus> {
  const subcommands = await Promise.all(
    SUBCOMMANDS.map(async (one) => [one.name, await definitionOf(one)] as const),
  );
  const commands = new Map([['', defineCommand()], ...subcommands]);
  const glue = shell === 'bash' ? bashGlue : zshGlue;
  print(`${chooser(commands)}\n${glue(['rocprof-ts', ...names].join(' '))}`);
  return ExitStatus.Success;
}

/** What to offer as an option's value: a list of words, or `:files` or `:folders`. */
function valuesOf(option: Option): string {
  if (isSwitch(option)) return 'yes no';
  if (option.long === '--output-format') return FORMATS.join(' ');
  if (option.long === '--ompt-trace') return ['all', ...CATEGORIES].join(' ');
  if (option.flags.includes('<folder>')) return ':folders';
  return option.argChoices?.join(' ') ?? (/[<[](file|prefix|library)/.test(option.flags) ? ':files' : '');
}

function offerFor(argument: Argument | undefined): string {
  if (!argument) return '';
  if (argument.name() === 'KIND')
    return listKinds()
      .map(({ name }) => name.toLowerCase())
      .join(' ');
  return argument.argChoices?.join(' ') ?? (/INPUT|BASE|NEW|PROGRAM/.test(argument.name()) ? ':files' : '');
}

const namesOf = ({ short, long }: Option): string[] => [short ?? [], long ?? []].flat();

function chooser(commands: ReadonlyMap<string, Command>): string {
  const quoted = (text: string): string => shellCommand([text]);
  const subcommands = [...commands.keys()].filter(Boolean);
  const cases = [...commands].map(([name, command]) => {
    const options = command.createHelp().visibleOptions(command);
    const [first, second] = [0, 1].map((index) =>
      name ? offerFor(command.registeredArguments.find((it, at) => at === index || it.variadic)) : '--',
    );
    const flags = [...options.flatMap(namesOf), ...(name ? [] : ['--'])];
    return {
      command: `    ${quoted(name)}) flags=${quoted(flags.join(' '))} offer=${quoted(first)} second=${quoted(second)} ;;`,
      options: options.map((option) => {
        const pattern = namesOf(option).map((flag) => `${name}:${flag}`);
        const takes = option.variadic ? 999 : Number(option.required);
        return `    ${pattern.join('|')}) values=${quoted(valuesOf(option))} takes=${takes} ;;`;
      }),
    };
  });
  return `# Takes the current word, then the arguments before it. Sets offer to words, :files, :folders or :commands.
_rocprof_ts_choose() {
  local current=$1 sub= flag= given=0 flags= values= takes=0 second= word
  shift
  case \${1-} in ${subcommands.join('|')}) sub=$1 ;; esac
  for word in "$@"; do
    if [ "$flag" = -- ]; then offer=:files; return; fi
    case $word in
      '=') ;;
      -*) flag=$word given=0 ;;
      *) given=$((given + 1)) ;;
    esac
  done
  if [ "$flag" = -- ]; then offer=:commands; return; fi
  case $sub in
${cases.map(({ command }) => command).join('\n')}
  esac
  case $sub:$flag in
${cases.flatMap(({ options }) => options).join('\n')}
  esac
  if [ "\${word-}" = '=' ]; then offer=$values
  elif [[ $current == -* ]]; then offer=$flags
  elif [ "$given" -lt "$takes" ]; then offer=$values
  elif [ -z "$flag" ] && [ "$given" -gt 1 ]; then offer=$second
  elif [ $# = 0 ]; then offer=${quoted(subcommands.join(' '))}
  fi
}
`;
}

const bashGlue = (names: string): string => `_rocprof_ts() {
  local current=\${COMP_WORDS[COMP_CWORD]} offer aliased before=("\${COMP_WORDS[@]:1:COMP_CWORD-1}")
  read -ra aliased <<< "\${BASH_ALIASES[\${COMP_WORDS[0]}]-}"
  if [ "$current" = = ]; then current= before+=(=); fi
  _rocprof_ts_choose "$current" "\${aliased[@]:1}" "\${before[@]}"
  case $offer in
    :files) compopt -o default; COMPREPLY=() ;;
    :folders) compopt -o dirnames; COMPREPLY=() ;;
    :commands) compopt -o filenames; mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current") ;;
  esac
}
_rocprof_ts_register() {
  local name
  complete -F _rocprof_ts ${names}
  for name in "\${!BASH_ALIASES[@]}"; do
    case /\${BASH_ALIASES[$name]%% *} in */rocprof-ts) complete -F _rocprof_ts -- "$name" ;; esac
  done
}
_rocprof_ts_register
`;

// zsh expands an alias before it completes, unless COMPLETE_ALIASES is set.
const zshGlue = (names: string): string => `_rocprof_ts() {
  local offer
  local -a aliased before
  [[ -o complete_aliases ]] && aliased=(\${(z)aliases[$words[1]]})
  before=("\${(@)words[2,CURRENT-1]}")
  if [[ $PREFIX == --*=* ]]; then before+=("\${PREFIX%%=*}" '='); compset -P 1 '*='; fi
  _rocprof_ts_choose "$PREFIX" "\${(@)aliased[2,-1]}" "\${before[@]}"
  case $offer in
    :files) _files ;;
    :folders) _files -/ ;;
    :commands) _alternative 'commands:command:_command_names -e' 'files:file:_files' ;;
    *) compadd -- \${=offer} ;;
  esac
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _rocprof_ts ${names} \${(k)aliases[(R)(*/|)rocprof-ts( *|)]}
`;
