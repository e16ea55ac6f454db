// Builds and starts programs under real Open MPI and MPICH, on this host.
import { execa } from 'execa';

const OPTIONS = {
  openmpi: ['--allow-run-as-root', '--oversubscribe', '--bind-to', 'none'],
  mpich: ['-launcher', 'fork', '-hosts', 'localhost'],
};
export type Mpi = keyof typeof OPTIONS;

export const MPI_ENV = {
  // Debian 13's UCX would load the distribution's HIP beside the program's.
  UCX_MODULES: '^rocm',
  UCX_TLS: 'self,sm',
  OMPI_MCA_pml: 'ob1',
  OMPI_MCA_btl: '^tcp,ofi,openib,uct',
};

export const mpirun = (mpi: Mpi, ranks: number): string[] => [
  `mpirun.${mpi}`,
  ...OPTIONS[mpi],
  '-n',
  `${ranks}`,
];

export async function mpiFlags(mpi: Mpi): Promise<string[]> {
  const { stdout } = await execa(`mpicc.${mpi}`, ['-show']);
  const flags = stdout.split(/\s+/).filter((word) => /^-[ILl]/.test(word));
  // Open MPI would load the system's libm, which is too old for a runtime that has its own glibc.
  return [...flags, '-Wl,--no-as-needed', '-lm', '-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'];
}
