"""Version 1. Fields and operations may be added here; any other change needs a version 2."""
