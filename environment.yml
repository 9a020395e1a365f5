# conda env create -f environment.yml
# Python comes from conda-forge and the rest from pip, so that pyproject.toml stays the only list of dependencies.
name: drumhead
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
