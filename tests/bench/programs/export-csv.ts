// export-csv CAPTURE PREFIX: times what the CLI does after the program ends, per row, in a cold process.
import { openCapture } from '../../../src/capture/open.js';
import { writeCsv } from '../../../src/formats/csv/write.js';
import { OutputFiles } from '../../../src/io/output-files.js';

const [capture, prefix] = process.argv.slice(2);
const [cpuBefore, wallBefore] = [process.cpuUsage(), performance.now()];
const [traced] = openCapture(capture).processes;
writeCsv(traced, new OutputFiles(prefix), { stats: false, agentIndex: 'relative' });
const [{ user, system }, wallMs] = [process.cpuUsage(cpuBefore), performance.now() - wallBefore];
const rows = traced.counts.get('HIP_API') ?? 0;
console.log(JSON.stringify({ cpu: ((user + system) * 1e3) / rows, wall: (wallMs * 1e6) / rows }));
