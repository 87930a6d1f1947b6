"""The tools as a model is shown them, and what becomes of the calls that it asks for."""
