# The comparison of approximators. Each stands for the logarithm of a diffusivity on [-1, 1].
nodes: 65
noise: 0.002
seed: 0 # of the noise
penalty: 1.0 # Tikhonov strength, the same for all
families: [Legendre, Chebyshev, KLBasis, GRFBasis, PiecewiseLinear, MLP, ICNN, MonotoneMLP,
  FourierFeatureNet, SIREN, WIRE, FNO1d]

# Any module that acts on the nodes' coordinates will do. A `from_domain` constructor is given the rod.
modules:
  Legendre:
    _target_: drumhead.approx.Legendre
    coeffs: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    interval: [-1, 1]
  Chebyshev:
    _target_: drumhead.approx.ChebyshevExpansion
    params: ${..Legendre.coeffs}
  KLBasis: {_target_: drumhead.approx.KLBasis.from_domain, length_scale: 0.2, sigma: 0.5, n_modes: 15}
  GRFBasis: {_target_: drumhead.approx.GRFBasis.from_domain, M: 15}
  PiecewiseLinear:
    _target_: drumhead.approx.PiecewiseLinear
    knots: {_target_: numpy.linspace, _args_: [-1, 1, 16]}
    values: ${..Legendre.coeffs}
  MLP: {_target_: drumhead.approx.MLP, in_size: 1, width: 8, depth: 1, key: 0}
  ICNN: {_target_: drumhead.approx.ICNN, in_size: 1, width: 8, depth: 1, key: 0}
  MonotoneMLP: {_target_: drumhead.approx.MonotoneMLP, in_size: 1, width: 8, depth: 1, key: 0}
  FourierFeatureNet:
    {_target_: drumhead.approx.FourierFeatureNet.from_domain, n_frequencies: 2, width: 4, depth: 1, key: 0}
  SIREN: {_target_: drumhead.approx.SIREN.from_domain, width: 8, depth: 1, omega_0: 4, key: 0}
  WIRE: {_target_: drumhead.approx.WIRE.from_domain, width: 8, depth: 1, omega_0: 4, s_0: 2, key: 0}
  FNO1d: {_target_: drumhead.approx.FNO1d, modes: 4, width: 2, depth: 1, key: 0}
