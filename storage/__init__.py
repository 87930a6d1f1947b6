"""The record (a home's SQL database) and the Chroma vector index, with migrations, export and import."""
