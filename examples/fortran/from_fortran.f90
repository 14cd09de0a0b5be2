! The norm of each column of a matrix, from Fortran 2008.
program from_fortran
  use kiln
  implicit none

  integer(c_int64_t), parameter :: rows = 1000, columns = 3
  character(kind=c_char), parameter :: z = c_null_char
  real(c_double), target :: matrix(rows, columns), norms(columns)
  type(c_ptr) :: engine, kernel, launch, x, y

  call random_number(matrix)

  call check(kiln_engine_create(c_null_ptr, engine))
  call check(kiln_kernel_reduction(engine, 'l2norm'//z, 'T x'//z, 'T y'//z, 'x * x'//z, &
                                   'a + b'//z, 'y = sqrt(a)'//z, '0'//z, kernel))

  ! Kiln lists the slowest axis first, so a Fortran array's extents go in reverse.
  call check(kiln_array_on_host(c_loc(matrix), 'float64'//z, 2, [columns, rows], c_null_ptr, x))
  call check(kiln_array_on_host(c_loc(norms), 'float64'//z, 1, [columns], c_null_ptr, y))

  call check(kiln_call_create(kernel, launch))
  call check(kiln_call_set_array(launch, 0, x))
  call check(kiln_call_set_array(launch, 1, y))
  call check(kiln_call_set_axes(launch, 1, [1_c_int64_t], 0))
  call check(kiln_call_launch(launch, c_null_ptr))

  print '(a, *(f10.5))', 'column norms:', norms
  if (.not. all(abs(norms - norm2(matrix, dim=1)) < 1d-10)) error stop 'the norms are wrong'

  call kiln_call_release(launch)
  call kiln_array_release(y)
  call kiln_array_release(x)
  call kiln_kernel_release(kernel)
  call kiln_engine_release(engine)
end program
