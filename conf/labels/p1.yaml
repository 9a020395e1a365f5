# The paper's own labels: linear elements of size 0.01.
method: uniform
order: 1
size: 0.01
