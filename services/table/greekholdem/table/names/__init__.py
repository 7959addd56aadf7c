"""Display names: which are too alike, and which the house keeps for itself."""
