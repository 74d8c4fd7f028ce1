# The default install route. `make setup` creates it in .venv/ and adds this package with pip.
name: dialkpg
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - fairseq=0.12.3
  - pytorch=2.10
  - pip
