"""An event-sourced audit log for agent and CI pipelines."""

import os

__version__ = "0.1.0"

# Where git checks links out as plain files (Windows), the layers are found at the repository root.
if os.path.isfile(os.path.join(__path__[0], "domain")):
    __path__.append(os.path.dirname(os.path.dirname(__path__[0])))
