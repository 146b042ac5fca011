#!/usr/bin/env python
"""Django's entry point. It runs the same commands as `peerlens`, and Django's own."""

from peerlens.cli import main

if __name__ == "__main__":
    main()
