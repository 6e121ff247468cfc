"""r_in_python.py SCRIPT: Rscript, but inside this Python, which reticulate then uses.

reticulate loads Python as a shared library, and the Python that runs the tests may have none.
Start it with `R CMD`, which sets R's environment.
"""

import ctypes
import os
import sys

r = ctypes.CDLL(os.environ["R_HOME"] + "/lib/libR.so", ctypes.RTLD_GLOBAL)
words = [b"R", b"--no-echo", b"--no-save", b"--file=" + os.fsencode(sys.argv[1])]
r.Rf_initialize_R(len(words), (ctypes.c_char_p * len(words))(*words))
r.Rf_mainloop()
