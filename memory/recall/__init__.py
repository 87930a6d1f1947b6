"""How cells are found: by meaning, by keywords, along synapses, and through the global workspace."""
