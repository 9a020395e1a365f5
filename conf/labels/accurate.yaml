# High-order elements, refined until every eigenvalue is within this relative error.
method: adaptive
tol: 1.0e-4
