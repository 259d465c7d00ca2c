from .compositions import MAX_CANDIDATES, build
from .ranking import rank
from .sites import for_site, site_tables
from .suggestions import suggest

__all__ = ["MAX_CANDIDATES", "build", "for_site", "rank", "site_tables", "suggest"]
