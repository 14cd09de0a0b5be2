! The part of <kiln/kiln.h> that the example uses. Strings end with c_null_char.
module kiln
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  interface
    type(c_ptr) function kiln_last_error() bind(c)
      import
    end function

    integer(c_int) function kiln_engine_create(options, engine) bind(c)
      import
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: engine
    end function

    integer(c_int) function kiln_array_on_host(data, dtype, rank, shape, strides, array) bind(c)
      import
      type(c_ptr), value :: data, strides
      character(kind=c_char), intent(in) :: dtype(*)
      integer(c_int), value :: rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_ptr), intent(out) :: array
    end function

    integer(c_int) function kiln_kernel_reduction(engine, name, in_params, out_params, map_expr, &
                                                  reduce_expr, post_map_expr, identity, kernel) bind(c)
      import
      type(c_ptr), value :: engine
      character(kind=c_char), dimension(*), intent(in) :: name, in_params, out_params, map_expr, &
                                                          reduce_expr, post_map_expr, identity
      type(c_ptr), intent(out) :: kernel
    end function

    integer(c_int) function kiln_call_create(kernel, call) bind(c)
      import
      type(c_ptr), value :: kernel
      type(c_ptr), intent(out) :: call
    end function

    integer(c_int) function kiln_call_set_array(call, position, array) bind(c)
      import
      type(c_ptr), value :: call, array
      integer(c_int), value :: position
    end function

    integer(c_int) function kiln_call_set_axes(call, count, axes, keepdims) bind(c)
      import
      type(c_ptr), value :: call
      integer(c_int), value :: count, keepdims
      integer(c_int64_t), intent(in) :: axes(*)
    end function

    integer(c_int) function kiln_call_launch(call, stream) bind(c)
      import
      type(c_ptr), value :: call, stream
    end function

    subroutine kiln_call_release(call) bind(c)
      import
      type(c_ptr), value :: call
    end subroutine

    subroutine kiln_kernel_release(kernel) bind(c)
      import
      type(c_ptr), value :: kernel
    end subroutine

    subroutine kiln_array_release(array) bind(c)
      import
      type(c_ptr), value :: array
    end subroutine

    subroutine kiln_engine_release(engine) bind(c)
      import
      type(c_ptr), value :: engine
    end subroutine

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! Stops the program with Kiln's message, unless the status is KILN_OK.
  subroutine check(status)
    integer(c_int), intent(in) :: status
    character(kind=c_char), pointer :: message(:)

    if (status == 0) return
    call c_f_pointer(kiln_last_error(), message, [strlen(kiln_last_error())])
    write (error_unit, '(*(a))') message
    error stop
  end subroutine
end module
