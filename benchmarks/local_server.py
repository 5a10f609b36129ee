"""Serve a GGUF on loopback with the llama.cpp build that the local engine uses, until Ctrl-C.

conda-forge's llama-server is built without AVX, and writes about ten times slower.
"""

import argparse
import signal

import xllamacpp

from adjudge.runtime.cores import cpu_threads

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("gguf")
parser.add_argument("--port", type=int, default=8080)
options = parser.parse_args()
params = xllamacpp.CommonParams()
params.model.path, params.hostnames, params.port = options.gguf, ["127.0.0.1"], options.port
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cpu_threads()
params.n_ctx, params.n_parallel, params.n_predict = 8192, 1, 200
params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
server = xllamacpp.Server(params)
signal.pause()
