"""The simulation of the residents' lives, which the nodes of the life graph advance tick by tick."""
