"""The in-process llama.cpp engine. Nothing heavy is imported until a model is loaded."""
