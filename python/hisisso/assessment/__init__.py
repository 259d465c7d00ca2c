"""How far to trust a formula: its held-out error beside those of simple rivals, in words."""

from .api import assess, assessed, assessment_of
from .verdict import Assessment

__all__ = ["Assessment", "assess", "assessed", "assessment_of"]
