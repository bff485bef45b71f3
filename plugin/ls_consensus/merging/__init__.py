"""Several projects or files as one, for teams in which each annotator has their own."""

from ls_consensus.merging.merged import Merged, Place, merge

__all__ = ["Merged", "Place", "merge"]
