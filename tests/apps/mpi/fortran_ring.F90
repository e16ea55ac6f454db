! Two ranks swap a message and sum it. -DF08 and -DMODULE choose the binding, which is otherwise mpif.h.
program ring
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(F08)
  type(MPI_Comm) :: comm
  type(MPI_Request) :: requests(2)
#else
#if !defined(MODULE)
  include 'mpif.h'
#endif
  integer :: comm, requests(2)
#endif
  integer :: rank, error
  double precision, asynchronous :: mine(3), other(3)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  mine = rank + 1
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  call MPI_Irecv(other, 3, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 7, comm, requests(1), error)
  call MPI_Isend(mine, 3, MPI_DOUBLE_PRECISION, 1 - rank, 7, comm, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, other, 3, MPI_DOUBLE_PRECISION, MPI_SUM, comm, error)
  print '(I0)', int(sum(other))
  call MPI_Finalize(error)
end program
