"""PGPR (Arous et al., 2021): arrays in, arrays out, no Django. docs/pgpr.md describes the model.

`network`, `encoders` and the modules built on them import torch, so the web process must leave them alone.
"""
