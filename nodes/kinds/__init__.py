"""One module or folder for each kind of phase. `nodes/contract.py` says what a kind provides."""
