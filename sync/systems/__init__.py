"""One module a conference system, each behind `interface.System`."""

from sync.systems.hotcrp import HotCRP
from sync.systems.interface import System
from sync.systems.openreview import OpenReview

SYSTEMS: dict[str, type[System]] = {system.key: system for system in (HotCRP, OpenReview)}
