"""Display an evaluation's result in a terminal or as a web page."""
