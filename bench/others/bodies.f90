! Gravity between all pairs, then conjugate gradients on a grid.
program bodies
  implicit none
  integer, parameter :: n = 1000, m = 400
  real(8) :: place(3, n), speed(3, n), d(3), rho, last, alpha
  real(8), dimension(0:m + 1, 0:m + 1), save :: x, r, p, q
  integer :: step, i, j

  place = reshape([(sin(real(i, 8)), i = 1, 3 * n)], [3, n])
  speed = 0
  do step = 1, 30
    do i = 1, n
      do j = 1, n
        d = place(:, j) - place(:, i)
        speed(:, i) = speed(:, i) + 1d-6 * d / (sum(d**2) + 1d-2)**1.5d0
      end do
    end do
    place = place + speed
  end do

  r(1:m, 1:m) = 1
  p = r
  rho = sum(r * r)
  do step = 1, 600
    q(1:m, 1:m) = 4 * p(1:m, 1:m) - p(0:m - 1, 1:m) - p(2:m + 1, 1:m) - p(1:m, 0:m - 1) - p(1:m, 2:m + 1)
    alpha = rho / sum(p * q)
    x = x + alpha * p
    r = r - alpha * q
    last = rho
    rho = sum(r * r)
    p = r + rho / last * p
  end do
  print *, sum(place), maxval(x)
end program
