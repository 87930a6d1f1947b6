"""The nodes of the scene graph: HEAR, CHOOSE and SPEAK."""
