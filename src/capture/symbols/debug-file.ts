// Finds a binary's separate debug file, in the places where GDB looks.
import { basename, dirname, join } from 'node:path';
import { ElfFile } from './elf';

const DEBUG_FOLDER = '/usr/lib/debug';

/** One with the same build id. If the binary has none, it is only a candidate: the tools test its checksum. */
export function openDebugFile(binary: ElfFile, debugFolder: string = DEBUG_FOLDER): ElfFile | undefined {
  const { buildId, debugLink } = binary;
  const folder = dirname(binary.path);
  const linkFolders = debugLink ? [folder, join(folder, '.debug'), join(debugFolder, folder)] : [];
  const paths = [
    ...(buildId ? [join(debugFolder, '.build-id', buildId.slice(0, 2), `${buildId.slice(2)}.debug`)] : []),
    ...linkFolders.map((each) => join(each, basename(debugLink))),
  ];
  for (const path of paths) {
    const file = ElfFile.open(path);
    if (file?.hasLines && file.buildId === buildId) return file;
    file?.close();
  }
  return undefined;
}
