# What fortran_ring.F90 does, through mpi4py.
from array import array
from mpi4py import MPI

rank = MPI.COMM_WORLD.rank
mine, other = array('d', [rank + 1] * 3), array('d', [0] * 3)
comm = MPI.COMM_WORLD.Dup()
MPI.Request.Waitall([comm.Irecv(other, MPI.ANY_SOURCE, 7), comm.Isend(mine, 1 - rank, 7)])
comm.Allreduce(MPI.IN_PLACE, other)
print(int(sum(other)))
