"""Keeps the import paths of earlier releases working. Each package that has lost a name imports this one.

`table` lists what has moved, and `finder` answers imports of the old names from it.
"""

import sys

from moved.finder import MovedNameFinder

sys.meta_path.insert(0, MovedNameFinder())
