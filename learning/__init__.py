"""What a resident learns by acting: lessons, the choice of tools, and the apprentice."""
