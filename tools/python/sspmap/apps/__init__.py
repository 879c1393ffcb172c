"""Applications built on the public operators. `python -m sspmap.apps` runs each as a command."""
