#!/usr/bin/env python3
"""Serve all-MiniLM-L6-v2 as an OpenAI-compatible embeddings endpoint on loopback.

    pip install onnxruntime 'tokenizers<1' huggingface_hub numpy
    python3 xtask/embed_server.py PORT
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL: str = "Xenova/all-MiniLM-L6-v2"
TOKENIZER: Tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
TOKENIZER.enable_truncation(256)
TOKENIZER.no_padding()
SESSION: onnxruntime.InferenceSession = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


def embed(text: str) -> list[float]:
    """The mean of the token vectors, as the model was trained."""
    ids = np.array([TOKENIZER.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return SESSION.run(None, inputs)[0][0].mean(axis=0).tolist()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"index": index, "embedding": embed(text)} for index, text in enumerate(texts)]
        body = json.dumps({"data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
